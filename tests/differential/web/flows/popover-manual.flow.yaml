appId: ${BASE}/popover-manual.html
commands:
  - launchApp
  - tapOn: "Notify"
  - assertNotVisible: "All quiet"
  - tapOn: "Inbox"
  - pressKey: Escape
  - tapOn: "Dismiss"
  - assertNotVisible: "Dismiss"
  - assertVisible: "All quiet"
