appId: ${BASE}/css-media.html
commands:
  - launchApp
  - assertVisible: "Mouse"
