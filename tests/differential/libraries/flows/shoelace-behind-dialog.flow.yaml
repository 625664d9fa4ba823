appId: ${BASE}/shoelace.html
commands:
  - launchApp
  - tapOn: "Manage"
  - tapOn: "Cancel stay"
  - assertVisible: "Keep it"
  - tapOn: "Extras"
