appId: ${BASE}/headless.html
commands:
  - launchApp
  - tapOn: "Options"
  - tapOn: "Discard"
  - tapOn: "Yes, discard"
  - assertVisible: "Discarded"
  - assertNotVisible: "Yes, discard"
  - tapOn: "State: Open"
  - assertVisible: "Waiting"
