appId: ${BASE}/headless.html
commands:
  - launchApp
  - tapOn: "Team"
  - inputText: "s"
  - assertNotVisible: "Billing"
  - tapOn: "Security"
  - assertVisible: "Assigned to Security"
  - assertVisible: { role: combobox, value: Security }
