appId: ${BASE}/svg-icon.html
commands:
  - launchApp
  - tapOn: "Measure"
  - assertVisible: "70 long, 30 wide"
