appId: ${BASE}/frame-opaque.html
commands:
  - launchApp
  - assertNotVisible: "Pay"
