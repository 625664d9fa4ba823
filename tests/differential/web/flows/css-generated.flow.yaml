appId: ${BASE}/css-generated.html
commands:
  - launchApp
  - tapOn: "Share"
  - assertVisible: "Shared"
  - assertNotVisible: "Collapsed row"
