appId: ${BASE}/prompts.html
commands:
  - launchApp
  - tapOn: "Save"
  - assertVisible: "Saved"
  - tapOn: "OK"
  - assertVisible: "After the alert"
  - tapOn: "Delete"
  - tapOn: "OK"
  - assertVisible: "Deleted"
  - tapOn: "Greet"
  - inputText: "Guest"
  - tapOn: "OK"
  - assertVisible: "Hello Guest"
