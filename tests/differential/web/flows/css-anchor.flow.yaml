appId: ${BASE}/css-anchor.html
commands:
  - launchApp
  - assertVisible: { text: Above it, above: Owner }
  - assertVisible: { text: Beside it, rightOf: Owner }
