appId: ${BASE}/input-kinds.html
commands:
  - launchApp
  - tapOn: "Mail"
  - inputText: "a@example.org"
  - pressKey: Tab
  - inputText: "https://example.org"
  - pressKey: Tab
  - inputText: "+47 1"
  - pressKey: Tab
  - inputText: "1234"
  - pressKey: Enter
  - assertVisible: "a@example.org|https://example.org|+47 1|1234"
