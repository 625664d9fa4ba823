appId: ${BASE}/css-property.html
commands:
  - launchApp
  - assertVisible: "Not inherited"
