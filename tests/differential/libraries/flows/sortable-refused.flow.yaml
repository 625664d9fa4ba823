appId: ${BASE}/sortable.html
commands:
  - launchApp
  - swipe: { start: "300,30", end: "500,30" }
  - assertVisible: "Plan Draw Ship / Build Test / Pitch / Blog Talk"
  - assertVisible: { text: Build, childOf: { id: archive } }
