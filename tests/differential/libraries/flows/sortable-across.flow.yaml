appId: ${BASE}/sortable.html
commands:
  - launchApp
  - swipe: { start: "100,30", end: "300,250" }
  - assertVisible: { text: Plan, childOf: { id: doing } }
