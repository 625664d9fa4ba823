appId: ${BASE}/css-has.html
commands:
  - launchApp
  - tapOn: "Add"
  - assertNotVisible: "No items"
  - tapOn: "Clear"
  - assertVisible: "No items"
  - assertNotVisible: "Send"
  - tapOn: "Name"
  - inputText: "A"
  - assertVisible: "Send"
