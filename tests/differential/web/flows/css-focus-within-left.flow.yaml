appId: ${BASE}/css-focus-within.html
commands:
  - launchApp
  - tapOn: "Search"
  - tapOn: "Shop"
  - assertVisible: "Tea"
