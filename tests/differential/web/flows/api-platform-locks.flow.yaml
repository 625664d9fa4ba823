appId: ${BASE}/api-platform.html
commands:
  - launchApp
  - tapOn: "Lock"
  - assertVisible: "Locked"
