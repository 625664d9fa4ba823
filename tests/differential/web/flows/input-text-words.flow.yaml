appId: ${BASE}/input-text.html
commands:
  - launchApp
  - tapOn: "Title"
  - inputText: "one two three"
  - pressKey: "ctrl+Backspace"
  - pressKey: "ctrl+ArrowLeft"
  - inputText: "and "
  - assertVisible: "Title is [one and two ]"
