appId: ${BASE}/keys-scroll.html
commands:
  - launchApp
  - tapOn: "Article"
  - pressKey: Space
  - assertVisible: "Reading"
  - pressKey: End
  - assertVisible: "At the end"
  - pressKey: Home
  - assertVisible: "At the top"
