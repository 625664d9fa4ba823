appId: ${BASE}/element.html
commands:
  - launchApp
  - tapOn: "Payout"
  - assertVisible: "Hotel"
