appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - assertVisible: "Wide summary"
  - tapOn: "Collapse"
  - assertVisible: "Short summary"
  - assertNotVisible: "Wide summary"
