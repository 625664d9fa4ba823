appId: ${BASE}/form-implicit.html
commands:
  - launchApp
  - tapOn: "Locked"
  - pressKey: Enter
  - assertVisible: "Locked sent"
