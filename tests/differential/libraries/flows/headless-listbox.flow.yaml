appId: ${BASE}/headless.html
commands:
  - launchApp
  - tapOn: "State: Open"
  - assertVisible: "Waiting"
  - pressKey: ArrowDown
  - pressKey: Enter
  - assertVisible: "State: Waiting"
  - assertNotVisible: "Merged"
