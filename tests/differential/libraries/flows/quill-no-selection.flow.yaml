appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: "Message"
  - inputText: "Docs"
  - tapOn: { css: "button.ql-link" }
  - assertVisible: { css: ".ql-tooltip input" }
