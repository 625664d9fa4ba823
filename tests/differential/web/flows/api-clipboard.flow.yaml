appId: ${BASE}/api-clipboard.html
commands:
  - launchApp
  - tapOn: "Copy"
  - assertVisible: "Copied"
  - tapOn: "To"
  - pressKey: "ctrl+v"
  - assertVisible: "Pasted INV-7"
  - assertVisible: { text: To, value: INV-7 }
