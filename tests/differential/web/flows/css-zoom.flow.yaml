appId: ${BASE}/css-zoom.html
commands:
  - launchApp
  - assertVisible: { text: Zoomed, width: 200 }
  - tapOn: "Zoomed"
  - assertVisible: "Tapped"
