appId: ${BASE}/css-direction.html
commands:
  - launchApp
  - assertVisible: "Left to right only"
