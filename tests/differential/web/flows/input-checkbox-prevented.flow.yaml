appId: ${BASE}/input-checkbox.html
commands:
  - launchApp
  - check: "Locked"
