appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "Rename"
  - inputText: "Launch"
  - pressKey: Escape
  - assertVisible: "Renamed to Launch"
