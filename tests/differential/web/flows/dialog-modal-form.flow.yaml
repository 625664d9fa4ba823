appId: ${BASE}/dialog-modal.html
commands:
  - launchApp
  - tapOn: "Rename"
  - inputText: "Plan"
  - assertVisible: { text: New name, value: Plan }
  - pressKey: Enter
  - assertVisible: "Closed with [save]"
  - assertNotVisible: "Save"
