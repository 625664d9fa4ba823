appId: ${BASE}/css-content-visibility.html
commands:
  - launchApp
  - tapOn: "Far down"
  - assertVisible: "Reached"
