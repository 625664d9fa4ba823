appId: ${BASE}/input-text.html
commands:
  - launchApp
  - tapOn: "Title"
  - inputText: "keep"
  - pressKey: "ctrl+a"
  - pressKey: Backspace
  - assertVisible: "Title is []"
  - pressKey: "ctrl+z"
  - assertVisible: "Title is [keep]"
