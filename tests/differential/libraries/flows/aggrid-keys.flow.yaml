appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - tapOn: "Part 2"
  - pressKey: ArrowDown
  - pressKey: Space
  - assertVisible: "1 selected"
  - pressKey: "ctrl+ArrowDown"
  - assertVisible: "Part 500"
