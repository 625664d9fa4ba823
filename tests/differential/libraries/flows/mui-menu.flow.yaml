appId: ${BASE}/mui.html
commands:
  - launchApp
  - hover: "Invite"
  - assertVisible: "Sends a mail"
  - tapOn: "Actions"
  - tapOn: "Archive"
  - assertVisible: "Archived"
  - assertNotVisible: "Transfer"
