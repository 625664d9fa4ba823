appId: ${BASE}/api-import-map.html
commands:
  - launchApp
  - assertVisible: "Mapped 3"
