appId: ${BASE}/input-checkbox.html
commands:
  - launchApp
  - tapOn: "All"
  - assertVisible: "All true, mixed false"
  - pressKey: Space
  - assertVisible: "All false, mixed false"
