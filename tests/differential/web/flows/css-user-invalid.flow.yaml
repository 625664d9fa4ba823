appId: ${BASE}/css-user-invalid.html
commands:
  - launchApp
  - assertNotVisible: "Not an address"
  - assertNotVisible: "Typed"
  - tapOn: "Mail"
  - inputText: "x"
  - assertVisible: "Typed"
  - pressKey: Tab
  - assertVisible: "Not an address"
