appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: "Message"
  - inputText: "Hi"
  - pressKey: "ctrl+b"
  - inputText: "There"
  - assertVisible: "<p>Hi<strong>There</strong></p>"
