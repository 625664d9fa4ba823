appId: ${BASE}/frame-scaled.html
commands:
  - launchApp
  - tapOn: "Pay"
  - assertVisible: "Paid"
