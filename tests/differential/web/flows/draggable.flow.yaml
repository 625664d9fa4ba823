appId: ${BASE}/draggable.html
commands:
  - launchApp
  - swipe: { start: "120,170", end: "370,170" }
  - assertVisible: "Card done"
