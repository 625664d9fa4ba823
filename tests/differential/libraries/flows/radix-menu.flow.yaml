appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "More"
  - hover: "Share"
  - tapOn: "By mail"
  - assertVisible: "Link sent"
  - assertNotVisible: "Share"
