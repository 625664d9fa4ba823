appId: ${BASE}/focus-auto.html
commands:
  - launchApp
  - inputText: "tea"
  - assertVisible: { text: Search, value: tea }
