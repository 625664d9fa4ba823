appId: ${BASE}/input-number.html
commands:
  - launchApp
  - tapOn: "Price"
  - inputText: "1x2.5"
  - assertVisible: { text: Price, value: "12.5" }
