appId: ${BASE}/tiptap.html
commands:
  - launchApp
  - tapOn: "Post"
  - inputText: "# Plan"
  - pressKey: Enter
  - inputText: "- Milk"
  - assertVisible: "<h1>Plan</h1><ul><li><p>Milk</p></li></ul>"
