appId: ${BASE}/inert.html
commands:
  - launchApp
  - tapOn: "First"
  - pressKey: Tab
  - assertVisible: { text: Last, focused: true }
  - tapOn: "Unlock"
  - tapOn: "Buy"
  - assertVisible: "Bought"
