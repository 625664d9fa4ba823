appId: ${BASE}/codemirror.html
commands:
  - launchApp
  - tapOn: "Source"
  - pressKey: "ctrl+End"
  - inputText: "total(1"
  - assertVisible: "Line 4: [total(1)]"
