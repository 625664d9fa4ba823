appId: ${BASE}/frame-sandbox.html
commands:
  - launchApp
  - tapOn: "Pay"
  - assertVisible: "Paid"
