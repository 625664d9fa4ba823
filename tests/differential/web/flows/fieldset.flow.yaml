appId: ${BASE}/fieldset.html
commands:
  - launchApp
  - check: "Bill me"
  - tapOn: "Bill"
  - assertVisible: "Billed"
