appId: ${BASE}/keys-activation.html
commands:
  - launchApp
  - tapOn: "Start"
  - pressKey: Tab
  - pressKey: Space
  - assertVisible: "Pressed 1"
  - pressKey: Enter
  - assertVisible: "Pressed 2"
  - pressKey: Tab
  - pressKey: Enter
  - assertVisible: "Followed"
