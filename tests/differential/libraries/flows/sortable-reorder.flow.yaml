appId: ${BASE}/sortable.html
commands:
  - launchApp
  - swipe: { start: "100,30", end: "100,110" }
  - assertVisible: "Draw Plan Ship / Build Test / Pitch / Blog Talk"
