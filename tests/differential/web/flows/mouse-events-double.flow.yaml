appId: ${BASE}/mouse-events.html
commands:
  - launchApp
  - doubleTapOn: "Word"
  - assertVisible: "Selected Word"
