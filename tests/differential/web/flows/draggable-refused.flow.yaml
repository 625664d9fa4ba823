appId: ${BASE}/draggable.html
commands:
  - launchApp
  - swipe: { start: "120,170", end: "620,170" }
  - assertVisible: "Card locked"
