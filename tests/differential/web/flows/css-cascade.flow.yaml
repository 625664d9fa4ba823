appId: ${BASE}/css-cascade.html
commands:
  - launchApp
  - assertNotVisible: "Notice"
  - assertNotVisible: "Reverted"
  - assertNotVisible: "Nested"
  - tapOn: "Open"
  - assertVisible: "Nested"
