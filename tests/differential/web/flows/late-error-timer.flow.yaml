appId: ${BASE}/late-error.html
commands:
  - launchApp
  - tapOn: "Save"
  - assertNotVisible: "Could not save"
