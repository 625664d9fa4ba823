appId: ${BASE}/input-time.html
commands:
  - launchApp
  - tapOn: "Room"
  - pressKey: Tab
  - pressKey: ArrowUp
  - assertVisible: "Starts 10:30"
