appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: "Message"
  - inputText: "Agenda"
  - tapOn: { css: ".ql-picker-label" }
  - tapOn: { css: ".ql-picker-item[data-value='2']" }
  - assertVisible: "<h2>Agenda</h2>"
