appId: ${BASE}/dialog-modeless.html
commands:
  - launchApp
  - tapOn: "Preview"
  - tapOn: { point: "5%,90%" }
  - assertVisible: "A preview"
