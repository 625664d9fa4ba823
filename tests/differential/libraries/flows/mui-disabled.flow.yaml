appId: ${BASE}/mui.html
commands:
  - launchApp
  - tapOn: "Actions"
  - tapOn: "Transfer"
