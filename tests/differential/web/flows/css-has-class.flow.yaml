appId: ${BASE}/css-has.html
commands:
  - launchApp
  - tapOn: "Work"
  - assertVisible: "Ready"
