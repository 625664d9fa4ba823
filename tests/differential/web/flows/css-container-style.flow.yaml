appId: ${BASE}/css-container-style.html
commands:
  - launchApp
  - assertVisible: "Subtitle"
