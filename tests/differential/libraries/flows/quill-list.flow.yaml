appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: "Message"
  - inputText: "Tea"
  - tapOn: { css: "button.ql-list" }
  - pressKey: Enter
  - inputText: "Jam"
  - assertVisible: "<ul><li>Tea</li><li>Jam</li></ul>"
