appId: ${BASE}/api-platform.html
commands:
  - launchApp
  - tapOn: "Look"
  - assertVisible: "Shown true at 1"
