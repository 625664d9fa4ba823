appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - tapOn: "Mail"
  - inputText: "nobody"
  - pressKey: Tab
  - assertVisible: "Check the address"
  - tapOn: "Subscribe"
