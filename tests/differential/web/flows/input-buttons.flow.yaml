appId: ${BASE}/input-buttons.html
commands:
  - launchApp
  - tapOn: "Submit"
  - assertVisible: "Sent by plain"
  - tapOn: "Go"
  - assertVisible: "Sent by picture"
  - tapOn: "Preview"
  - assertVisible: "Previewed"
