appId: ${BASE}/busy-forever.html
commands:
  - launchApp
  - tapOn: "Runaway"
