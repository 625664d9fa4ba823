appId: ${BASE}/css-focus-within.html
commands:
  - launchApp
  - assertNotVisible: "Tea"
  - tapOn: "Search"
  - tapOn: "Tea"
  - assertVisible: "Picked"
