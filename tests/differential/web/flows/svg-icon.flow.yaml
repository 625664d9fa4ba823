appId: ${BASE}/svg-icon.html
commands:
  - launchApp
  - tapOn: "Close"
  - assertVisible: "Closed"
