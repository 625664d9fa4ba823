appId: ${BASE}/svg-text.html
commands:
  - launchApp
  - tapOn: "Zoom"
  - assertVisible: "Zoomed"
