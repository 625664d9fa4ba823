appId: ${BASE}/svelte.html
commands:
  - launchApp
  - tapOn: "Add an item"
  - inputText: "Rope"
  - pressKey: Enter
  - assertVisible: "Rope"
  - tapOn: "Drop Tent"
  - assertNotVisible: "Tent"
  - tapOn: "Drop Rope"
  - assertNotVisible: "Rope"
