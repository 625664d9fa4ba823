appId: ${BASE}/frame-opaque.html
commands:
  - launchApp
  - tapOn: "Pay"
  - assertVisible: "Payment seen from null"
