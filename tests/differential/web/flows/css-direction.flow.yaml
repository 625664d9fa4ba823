appId: ${BASE}/css-direction.html
commands:
  - launchApp
  - assertVisible: { text: Start, rightOf: End }
