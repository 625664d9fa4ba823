appId: ${BASE}/antd.html
commands:
  - launchApp
  - tapOn: "Total"
  - assertVisible: { text: Mug, above: Lamp }
  - tapOn: "Delete Chair"
  - tapOn: "OK"
  - assertNotVisible: "Chair"
