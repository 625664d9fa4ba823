appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - doubleTapOn: "1002"
  - eraseText
  - inputText: "77"
  - pressKey: Enter
  - assertVisible: "Part 3 has 77"
