appId: ${BASE}/css-columns.html
commands:
  - launchApp
  - assertVisible: { text: Three, rightOf: One }
  - tapOn: "Four"
  - assertVisible: "Tapped"
