appId: ${BASE}/keys-activation.html
commands:
  - launchApp
  - tapOn: "Start"
  - pressKey: Tab
  - pressKey: Tab
  - pressKey: Tab
  - pressKey: Enter
  - assertVisible: "Faked"
