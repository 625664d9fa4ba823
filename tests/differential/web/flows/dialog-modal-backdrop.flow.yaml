appId: ${BASE}/dialog-modal.html
commands:
  - launchApp
  - tapOn: "Rename"
  - tapOn: "Behind"
