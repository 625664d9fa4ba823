appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - assertVisible: "Part 1"
  - assertVisible: "Part 400"
