appId: ${BASE}/dialog-modeless.html
commands:
  - launchApp
  - tapOn: "Help"
  - pressKey: Escape
  - tapOn: "Save"
  - assertVisible: "Saved"
  - assertVisible: "Press Save"
