appId: ${BASE}/tiptap.html
commands:
  - launchApp
  - tapOn: "Post"
  - inputText: "Loud"
  - pressKey: "ctrl+a"
  - tapOn: "Bold"
  - assertVisible: "<p><strong>Loud</strong></p>"
