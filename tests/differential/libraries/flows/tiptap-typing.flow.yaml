appId: ${BASE}/tiptap.html
commands:
  - launchApp
  - tapOn: "Post"
  - inputText: "One"
  - pressKey: Enter
  - inputText: "Twoo"
  - pressKey: Backspace
  - assertVisible: "<p>One</p><p>Two</p>"
