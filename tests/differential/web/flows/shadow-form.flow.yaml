appId: ${BASE}/shadow-form.html
commands:
  - launchApp
  - tapOn: "Five stars"
  - assertNotVisible: "Not rated"
  - tapOn: "Send"
  - assertVisible: "Stars 5"
