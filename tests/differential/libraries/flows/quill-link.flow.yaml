appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: "Message"
  - inputText: "Docs"
  - pressKey: "shift+Home"
  - tapOn: { css: "button.ql-link" }
  - inputText: "/docs"
  - pressKey: Enter
  - assertVisible: { css: ".ql-editor a[href='/docs']" }
