appId: ${BASE}/angular.html
commands:
  - launchApp
  - tapOn: "Open calendar"
  - tapOn: "Next month"
  - tapOn: "15"
  - assertVisible: { text: First day, value: 4/15/2027 }
