appId: ${BASE}/css-transform.html
commands:
  - launchApp
  - tapOn: "Turned"
  - assertVisible: "Hit Turned"
  - tapOn: "Tilted"
  - assertVisible: "Hit Tilted"
  - assertNotVisible: "Shrunk"
