appId: ${BASE}/css-cascade.html
commands:
  - launchApp
  - assertVisible: "Note"
  - assertVisible: "Two"
