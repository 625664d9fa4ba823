appId: ${BASE}/focus-removed.html
commands:
  - launchApp
  - tapOn: "Dismiss"
  - pressKey: Tab
  - pressKey: Enter
  - assertVisible: "Next pressed"
  - tapOn: "Once"
  - pressKey: Tab
  - pressKey: Enter
  - assertVisible: "Last pressed"
