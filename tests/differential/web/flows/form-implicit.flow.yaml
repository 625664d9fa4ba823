appId: ${BASE}/form-implicit.html
commands:
  - launchApp
  - tapOn: "Only"
  - pressKey: Enter
  - assertVisible: "One sent"
