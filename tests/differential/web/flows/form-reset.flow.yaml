appId: ${BASE}/form-reset.html
commands:
  - launchApp
  - tapOn: "Name"
  - inputText: "ed"
  - uncheck: "Public"
  - selectOption: { text: Size, option: S }
  - tapOn: "Reset"
  - assertVisible: { text: Name, value: Draft }
  - assertVisible: { text: Public, checked: true }
  - assertVisible: { text: Size, value: M }
