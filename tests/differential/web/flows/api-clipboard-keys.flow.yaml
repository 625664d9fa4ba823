appId: ${BASE}/api-clipboard.html
commands:
  - launchApp
  - tapOn: "From"
  - inputText: "INV-7"
  - pressKey: "ctrl+a"
  - pressKey: "ctrl+x"
  - pressKey: Tab
  - pressKey: "ctrl+v"
  - assertVisible: { text: To, value: INV-7 }
  - assertVisible: { text: From, value: "" }
