appId: ${BASE}/input-kinds.html
commands:
  - launchApp
  - tapOn: "PIN"
  - inputText: "12"
  - tapOn: "Send"
  - assertVisible: "|||12"
