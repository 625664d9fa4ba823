appId: ${BASE}/css-container.html
commands:
  - launchApp
  - tapOn: "Shrink"
  - assertVisible: "Full details"
