appId: ${BASE}/busy-forever.html
commands:
  - launchApp
  - tapOn: "Save"
  - assertVisible: "Saved"
  - assertNotVisible: "Failed"
