appId: ${BASE}/popover-auto.html
commands:
  - launchApp
  - assertNotVisible: "More"
  - tapOn: "Menu"
  - assertVisible: "Menu open"
  - tapOn: "More"
  - assertVisible: "Archive"
  - pressKey: Escape
  - assertNotVisible: "Archive"
  - assertVisible: "More"
  - pressKey: Escape
  - assertVisible: "Menu closed"
