appId: ${BASE}/api-observers.html
commands:
  - launchApp
  - assertVisible: "Out of view"
  - tapOn: "Widen"
  - assertVisible: "Width 250"
  - tapOn: "Mark"
  - assertVisible: "Changed data-state"
  - tapOn: "Last"
  - assertVisible: "In view"
