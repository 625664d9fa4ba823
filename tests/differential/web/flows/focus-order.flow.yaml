appId: ${BASE}/focus-order.html
commands:
  - launchApp
  - tapOn: "Start"
  - pressKey: Tab
  - pressKey: Tab
  - pressKey: Tab
  - pressKey: "shift+Tab"
  - assertVisible: "abcdc"
