appId: ${BASE}/api-workers.html
commands:
  - launchApp
  - tapOn: "Compute"
  - assertVisible: "Result 42"
