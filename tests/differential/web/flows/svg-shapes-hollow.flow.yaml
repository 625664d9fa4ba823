appId: ${BASE}/svg-shapes.html
commands:
  - launchApp
  - tapOn: { id: ring }
