appId: ${BASE}/input-text.html
commands:
  - launchApp
  - tapOn: "Title"
  - inputText: "old text"
  - pressKey: "ctrl+a"
  - inputText: "draft"
  - pressKey: "shift+ArrowLeft"
  - pressKey: "shift+ArrowLeft"
  - inputText: "w"
  - assertVisible: "Title is [draw]"
  - pressKey: Tab
  - inputText: "Z"
  - assertVisible: { text: Code, value: Z }
