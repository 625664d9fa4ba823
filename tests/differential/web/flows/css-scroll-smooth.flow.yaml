appId: ${BASE}/css-scroll-smooth.html
commands:
  - launchApp
  - tapOn: "To the end"
  - assertVisible: "Stopped 50 above"
