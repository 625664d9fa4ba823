appId: ${BASE}/api-selection.html
commands:
  - launchApp
  - tapOn: "Locate"
  - assertVisible: "this at 0"
