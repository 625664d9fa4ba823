appId: ${BASE}/css-media.html
commands:
  - launchApp
  - assertVisible: "Motion"
  - assertVisible: "Desktop"
