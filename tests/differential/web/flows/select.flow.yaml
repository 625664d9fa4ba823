appId: ${BASE}/select.html
commands:
  - launchApp
  - selectOption: { text: City, option: Rome }
  - assertVisible: "City rm"
