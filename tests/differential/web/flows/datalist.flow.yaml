appId: ${BASE}/datalist.html
commands:
  - launchApp
  - assertNotVisible: { id: apple }
  - tapOn: "Fruit"
  - inputText: "Quince"
  - pressKey: Tab
  - assertVisible: "Quince of 2"
