appId: ${BASE}/api-animate.html
commands:
  - launchApp
  - tapOn: "Slide"
  - assertVisible: "1 ended"
