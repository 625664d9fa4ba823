appId: ${BASE}/shoelace.html
commands:
  - launchApp
  - tapOn: "Manage"
  - hover: "Cancel stay"
  - assertVisible: "Free until noon"
  - tapOn: "Cancel stay"
  - tapOn: "Keep it"
  - assertVisible: "Stay kept"
  - assertNotVisible: "Keep it"
