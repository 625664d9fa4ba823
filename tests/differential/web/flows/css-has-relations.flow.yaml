appId: ${BASE}/css-has-relations.html
commands:
  - launchApp
  - assertVisible: "Two"
  - tapOn: "Toggle"
  - assertNotVisible: "Second open"
  - assertNotVisible: "Later"
  - assertNotVisible: "Right panel"
  - assertNotVisible: "Title"
  - assertNotVisible: "Two"
  - assertVisible: "First open"
  - assertVisible: "Left panel"
  - tapOn: "Toggle"
  - assertVisible: "Second open"
  - assertVisible: "Later"
  - assertVisible: "Right panel"
  - assertVisible: "Title"
  - assertVisible: "Two"
