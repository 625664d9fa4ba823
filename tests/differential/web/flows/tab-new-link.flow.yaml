appId: ${BASE}/tab-new.html
commands:
  - launchApp
  - tapOn: "Open link"
  - assertVisible: "Query ?link"
