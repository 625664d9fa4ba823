appId: ${BASE}/input-range.html
commands:
  - launchApp
  - tapOn: "Volume"
  - assertVisible: { text: Volume, value: "0" }
