appId: ${BASE}/element.html
commands:
  - launchApp
  - tapOn: "New claim"
  - tapOn: "Save"
  - assertVisible: "Give a purpose"
  - assertNotVisible: "Save"
