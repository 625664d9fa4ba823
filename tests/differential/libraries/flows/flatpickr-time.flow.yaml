appId: ${BASE}/flatpickr.html
commands:
  - launchApp
  - tapOn: "Alarm"
  - tapOn: "Hour"
  - pressKey: ArrowUp
  - tapOn: "Minute"
  - inputText: "45"
  - pressKey: Enter
  - assertVisible: "Chosen 08:45"
