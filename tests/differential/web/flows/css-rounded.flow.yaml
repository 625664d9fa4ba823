appId: ${BASE}/css-rounded.html
commands:
  - launchApp
  - tapOn: "Go"
  - assertVisible: "Reached"
