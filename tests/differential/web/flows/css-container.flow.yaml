appId: ${BASE}/css-container.html
commands:
  - launchApp
  - assertNotVisible: "Summary"
  - tapOn: "Shrink"
  - assertVisible: "Summary"
