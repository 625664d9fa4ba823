appId: ${BASE}/editable.html
commands:
  - launchApp
  - tapOn: "Page"
  - inputText: "ac"
  - pressKey: ArrowLeft
  - inputText: "b"
  - pressKey: End
  - pressKey: Enter
  - inputText: "d"
  - tapOn: "Source"
  - assertVisible: "abc<div>d</div>"
