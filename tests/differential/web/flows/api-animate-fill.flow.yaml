appId: ${BASE}/api-animate.html
commands:
  - launchApp
  - tapOn: "Hide"
  - assertVisible: "Done"
  - assertVisible: "Toast"
