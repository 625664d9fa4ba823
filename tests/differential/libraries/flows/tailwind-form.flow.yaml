appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - assertNotVisible: "Tax number"
  - tapOn: "For a company"
  - assertVisible: "Tax number"
  - tapOn: "Mail"
  - inputText: "a@example.org"
  - tapOn: "Subscribe"
  - assertVisible: "Subscribed"
