appId: ${BASE}/css-columns.html
commands:
  - launchApp
  - assertVisible: { text: Three, below: Two }
