appId: ${BASE}/input-radio.html
commands:
  - launchApp
  - tapOn: "Small"
  - pressKey: Tab
  - assertVisible: { text: Note, focused: true }
