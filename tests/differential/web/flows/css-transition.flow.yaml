appId: ${BASE}/css-transition.html
commands:
  - launchApp
  - tapOn: "Expand"
  - tapOn: "Inside"
  - assertVisible: "Tapped"
  - assertNotVisible: "Folded"
