appId: ${BASE}/css-field-sizing.html
commands:
  - launchApp
  - tapOn: "Reply"
  - inputText: "a"
  - pressKey: Enter
  - inputText: "b"
  - pressKey: Enter
  - inputText: "c"
  - assertVisible: { text: Reply, height: 72 }
