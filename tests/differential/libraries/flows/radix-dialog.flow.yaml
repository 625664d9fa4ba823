appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "Rename"
  - inputText: "Launch"
  - tapOn: "Save"
  - assertVisible: "Renamed to Launch"
  - assertNotVisible: "Rename the project"
  - assertVisible: { text: Rename, focused: true }
