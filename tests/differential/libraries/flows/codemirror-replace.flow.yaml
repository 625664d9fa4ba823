appId: ${BASE}/codemirror.html
commands:
  - launchApp
  - tapOn: "Source"
  - pressKey: "ctrl+f"
  - inputText: "42"
  - tapOn: { role: textbox, name: Replace }
  - inputText: "7"
  - tapOn: "replace all"
  - assertVisible: "return 7;"
