appId: ${BASE}/css-scope.html
commands:
  - launchApp
  - assertVisible: "Outside"
  - assertVisible: "Past the limit"
  - assertNotVisible: "In scope"
