appId: ${BASE}/headless.html
commands:
  - launchApp
  - tapOn: "Options"
  - tapOn: "Discard"
  - assertVisible: "Yes, discard"
  - tapOn: "Team"
