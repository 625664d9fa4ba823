appId: ${BASE}/input-events.html
commands:
  - launchApp
  - tapOn: "Digits"
  - inputText: "1a2"
  - assertVisible: { text: Digits, value: 1a2 }
