appId: ${BASE}/mui.html
commands:
  - launchApp
  - tapOn: "Settings"
  - tapOn: "Close team"
