appId: ${BASE}/fieldset.html
commands:
  - launchApp
  - tapOn: "Bill"
