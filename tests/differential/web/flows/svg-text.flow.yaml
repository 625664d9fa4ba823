appId: ${BASE}/svg-text.html
commands:
  - launchApp
  - assertNotVisible: "April"
  - tapOn: "March"
  - assertUrl: { contains: "#march" }
