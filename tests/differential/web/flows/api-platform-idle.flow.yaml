appId: ${BASE}/api-platform.html
commands:
  - launchApp
  - tapOn: "Rest"
  - assertVisible: "Idle"
