appId: ${BASE}/dialog-top-layer.html
commands:
  - launchApp
  - tapOn: "Terms"
  - pressKey: Escape
  - tapOn: "Agree"
  - assertVisible: "Agreed"
