appId: ${BASE}/codemirror.html
commands:
  - launchApp
  - tapOn: "Source"
  - pressKey: "ctrl+End"
  - inputText: "123"
  - assertVisible: "Line 4: [123]"
  - pressKey: "ctrl+z"
  - assertVisible: "Line 4: [123]"
