appId: ${BASE}/css-scope.html
commands:
  - launchApp
  - assertVisible: "In scope"
