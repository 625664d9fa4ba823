appId: ${BASE}/frame-covered.html
commands:
  - launchApp
  - assertVisible: "Pay"
  - tapOn: "Pay"
