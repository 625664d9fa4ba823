appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "Priority"
  - tapOn: "Urgent"
  - assertVisible: "Priority is Urgent"
