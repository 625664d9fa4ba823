appId: ${BASE}/api-indexeddb.html
commands:
  - launchApp
  - assertVisible: "0 at home"
  - tapOn: "Add"
  - assertVisible: "1 at home"
  - launchApp
  - assertVisible: "1 at home"
  - launchApp: { clearState: true }
  - assertVisible: "0 at home"
