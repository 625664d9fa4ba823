appId: ${BASE}/api-animate.html
commands:
  - launchApp
  - tapOn: "Fade"
  - assertNotVisible: "Toast"
