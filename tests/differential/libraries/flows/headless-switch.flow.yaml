appId: ${BASE}/headless.html
commands:
  - launchApp
  - assertVisible: "Anyone can read this"
  - tapOn: "Private"
  - assertVisible: "Anyone can read this"
