appId: ${BASE}/api-navigation.html
commands:
  - launchApp
  - tapOn: "Settings"
  - assertVisible: "Route /settings"
  - back
  - assertVisible: "Route /api-navigation.html"
