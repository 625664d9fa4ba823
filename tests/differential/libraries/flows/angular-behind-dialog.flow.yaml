appId: ${BASE}/angular.html
commands:
  - launchApp
  - tapOn: "History"
  - tapOn: "Last request"
  - tapOn: "Withdraw"
  - assertVisible: "Yes"
  - tapOn: "Request"
