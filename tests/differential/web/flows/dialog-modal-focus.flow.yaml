appId: ${BASE}/dialog-modal.html
commands:
  - launchApp
  - tapOn: "Rename"
  - tapOn: "Leave"
  - assertVisible: { text: Behind, focused: true }
