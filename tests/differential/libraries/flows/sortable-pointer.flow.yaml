appId: ${BASE}/sortable.html
commands:
  - launchApp
  - swipe: { start: "700,30", end: "700,115", duration: 800 }
  - assertVisible: "Plan Draw Ship / Build Test / Pitch / Talk Blog"
