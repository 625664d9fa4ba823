appId: ${BASE}/form-change.html
commands:
  - launchApp
  - tapOn: "Name"
  - inputText: "A"
  - assertVisible: "Name is A"
