appId: ${BASE}/mui.html
commands:
  - launchApp
  - tapOn: { role: combobox, name: Country }
  - inputText: "po"
  - assertVisible: "Portugal"
  - assertNotVisible: "Norway"
  - pressKey: ArrowDown
  - pressKey: Enter
  - assertVisible: "Based in Portugal"
