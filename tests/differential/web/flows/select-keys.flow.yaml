appId: ${BASE}/select.html
commands:
  - launchApp
  - tapOn: "Name"
  - pressKey: Tab
  - pressKey: ArrowDown
  - assertVisible: "City rm"
  - pressKey: t
  - assertVisible: "City Tunis"
