appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - doubleTapOn: "1002"
  - eraseText
  - inputText: "77"
  - pressKey: Escape
  - assertVisible: "77"
