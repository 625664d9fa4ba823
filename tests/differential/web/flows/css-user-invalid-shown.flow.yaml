appId: ${BASE}/css-user-invalid.html
commands:
  - launchApp
  - tapOn: "Mail"
  - inputText: "x"
  - pressKey: Tab
  - assertNotVisible: "Not an address"
