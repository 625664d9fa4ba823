appId: ${BASE}/shoelace.html
commands:
  - launchApp
  - tapOn: "Manage"
  - tapOn: "Extras"
  - tapOn: "Parking"
  - assertVisible: "Added parking"
  - assertNotVisible: "No pets"
  - tapOn: "House rules"
  - assertVisible: "No pets"
