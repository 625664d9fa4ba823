appId: ${BASE}/css-units.html
commands:
  - launchApp
  - assertVisible: { id: half, width: 200 }
