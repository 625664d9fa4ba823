appId: ${BASE}/late-error.html
commands:
  - launchApp
  - tapOn: "Load"
  - assertNotVisible: "Could not load"
