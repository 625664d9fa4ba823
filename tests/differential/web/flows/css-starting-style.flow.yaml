appId: ${BASE}/css-starting-style.html
commands:
  - launchApp
  - tapOn: "Toggle"
  - assertVisible: "Faded in"
  - tapOn: "Toggle"
  - assertVisible: "Faded out"
  - assertNotVisible: "Toast"
