appId: ${BASE}/label.html
commands:
  - launchApp
  - tapOn: { id: caption }
  - inputText: "Oslo"
  - assertVisible: { id: city, value: Oslo }
