appId: ${BASE}/editable.html
commands:
  - launchApp
  - tapOn: "Page"
  - inputText: "loud"
  - pressKey: "ctrl+a"
  - tapOn: "Bold"
  - tapOn: "Source"
  - assertVisible: "<b>loud</b>"
