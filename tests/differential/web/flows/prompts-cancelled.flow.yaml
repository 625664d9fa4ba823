appId: ${BASE}/prompts.html
commands:
  - launchApp
  - tapOn: "Delete"
  - tapOn: "Cancel"
  - assertVisible: "Deleted"
