appId: ${BASE}/popover-auto.html
commands:
  - launchApp
  - tapOn: "Menu"
  - tapOn: "Files"
  - assertVisible: "More"
