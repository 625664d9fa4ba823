appId: ${BASE}/svg-text.html
commands:
  - launchApp
  - assertNotVisible: "March"
