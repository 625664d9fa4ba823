appId: ${BASE}/input-text.html
commands:
  - launchApp
  - tapOn: "Title"
  - inputText: "bcd"
  - pressKey: Home
  - inputText: "a"
  - pressKey: Delete
  - pressKey: End
  - pressKey: ArrowLeft
  - pressKey: Backspace
  - assertVisible: "Title is [ad]"
