appId: ${BASE}/form-implicit.html
commands:
  - launchApp
  - tapOn: "Left"
  - pressKey: Enter
  - assertVisible: "Two sent"
