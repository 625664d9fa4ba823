appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - tapOn: "Stock"
  - tapOn: "Stock"
  - assertVisible: "Part 500"
  - assertNotVisible: "Part 1"
