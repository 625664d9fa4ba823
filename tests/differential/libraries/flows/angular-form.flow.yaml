appId: ${BASE}/angular.html
commands:
  - launchApp
  - tapOn: "Reason"
  - inputText: "Moving"
  - tapOn: { role: combobox }
  - tapOn: "Unpaid"
  - check: "My team knows"
  - tapOn: "Send"
  - assertVisible: "Moving is unpaid"
