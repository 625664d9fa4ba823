appId: ${BASE}/shadow-form.html
commands:
  - launchApp
  - tapOn: "Send"
  - assertVisible: "Stars null"
