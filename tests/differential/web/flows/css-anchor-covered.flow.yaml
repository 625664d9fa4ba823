appId: ${BASE}/css-anchor.html
commands:
  - launchApp
  - tapOn: "Under"
