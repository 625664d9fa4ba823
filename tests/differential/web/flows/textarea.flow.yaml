appId: ${BASE}/textarea.html
commands:
  - launchApp
  - tapOn: "Notes"
  - inputText: "ab"
  - pressKey: Enter
  - inputText: "cd"
  - pressKey: ArrowUp
  - inputText: "123456"
  - assertVisible: "\"ab1234\\ncd\""
