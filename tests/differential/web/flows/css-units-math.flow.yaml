appId: ${BASE}/css-units.html
commands:
  - launchApp
  - assertVisible: { id: view, width: 128, height: 72 }
  - assertVisible: { id: ratio, width: 160, height: 80 }
  - assertVisible: { id: lines, height: 48 }
