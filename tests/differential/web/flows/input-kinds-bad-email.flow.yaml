appId: ${BASE}/input-kinds.html
commands:
  - launchApp
  - tapOn: "Mail"
  - inputText: "nobody"
  - tapOn: "Send"
  - assertVisible: { contains: "nobody|" }
