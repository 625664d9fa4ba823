appId: ${BASE}/angular.html
commands:
  - launchApp
  - tapOn: "History"
  - tapOn: "Last request"
  - tapOn: "Withdraw"
  - tapOn: "Yes"
  - assertVisible: "Withdrawn"
  - assertNotVisible: "Yes"
