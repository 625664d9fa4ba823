appId: ${BASE}/details.html
commands:
  - launchApp
  - tapOn: "Returns"
  - assertVisible: "Returns open"
  - pressKey: Enter
  - assertVisible: "Returns closed"
  - assertNotVisible: "Thirty days"
  - pressKey: Space
  - assertVisible: "Thirty days"
