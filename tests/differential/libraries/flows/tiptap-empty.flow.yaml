appId: ${BASE}/tiptap.html
commands:
  - launchApp
  - tapOn: "Post"
  - inputText: "Oops"
  - assertVisible: "<p>Oops</p>"
  - pressKey: "ctrl+z"
  - tapOn: "Publish"
