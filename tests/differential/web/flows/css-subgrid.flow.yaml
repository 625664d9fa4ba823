appId: ${BASE}/css-subgrid.html
commands:
  - launchApp
  - assertVisible: { text: Value, width: 300, rightOf: Label }
