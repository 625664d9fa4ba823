appId: ${BASE}/editable-plain.html
commands:
  - launchApp
  - tapOn: "Caption"
  - pressKey: "ctrl+b"
  - inputText: "set"
  - assertVisible: "Now Sunset"
