appId: ${BASE}/angular.html
commands:
  - launchApp
  - tapOn: "Reason"
  - inputText: "Moving"
  - tapOn: "Send"
