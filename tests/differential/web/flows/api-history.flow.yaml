appId: ${BASE}/api-history.html
commands:
  - launchApp
  - tapOn: "Next"
  - tapOn: "Notes"
  - assertVisible: "Section #notes"
  - back
  - assertVisible: "Page 2"
  - back
  - assertVisible: "Page 1"
