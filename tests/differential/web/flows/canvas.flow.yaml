appId: ${BASE}/canvas.html
commands:
  - launchApp
  - tapOn: { id: board }
  - assertVisible: "Colour 0,128,255,255"
