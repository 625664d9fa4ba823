appId: ${BASE}/dialog-modal.html
commands:
  - launchApp
  - tapOn: "Rename"
  - pressKey: Escape
  - assertVisible: "Closed with []"
  - assertVisible: { text: Rename, focused: true }
