appId: ${BASE}/popover-auto.html
commands:
  - launchApp
  - assertVisible: "No help yet"
