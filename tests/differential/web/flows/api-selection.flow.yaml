appId: ${BASE}/api-selection.html
commands:
  - launchApp
  - tapOn: "Pick"
  - assertVisible: "this fits"
