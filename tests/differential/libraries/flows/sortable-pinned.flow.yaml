appId: ${BASE}/sortable.html
commands:
  - launchApp
  - swipe: { start: "100,150", end: "300,250" }
  - assertVisible: { text: Ship, childOf: { id: doing } }
