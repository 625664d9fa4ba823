appId: ${BASE}/label.html
commands:
  - launchApp
  - tapOn: "the terms"
  - assertVisible: { id: agree, checked: true }
