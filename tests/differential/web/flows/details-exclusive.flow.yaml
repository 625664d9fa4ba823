appId: ${BASE}/details.html
commands:
  - launchApp
  - tapOn: "Returns"
  - assertVisible: "Two days"
