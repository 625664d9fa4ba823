appId: ${BASE}/svg-shapes.html
commands:
  - launchApp
  - assertVisible: { id: bar, width: 40, height: 140 }
  - tapOn: { id: bar }
  - assertVisible: "Hit bar"
  - tapOn: { id: dot }
  - assertVisible: "Hit dot"
