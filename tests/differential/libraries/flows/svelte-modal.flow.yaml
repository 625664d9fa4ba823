appId: ${BASE}/svelte.html
commands:
  - launchApp
  - check: "Tent"
  - check: "Map"
  - tapOn: "Leave"
  - tapOn: "Not yet"
  - assertNotVisible: "Not yet"
  - tapOn: "Tips"
  - assertVisible: "Pack light"
