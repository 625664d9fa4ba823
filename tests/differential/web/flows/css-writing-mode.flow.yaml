appId: ${BASE}/css-writing-mode.html
commands:
  - launchApp
  - assertVisible: { text: Second, leftOf: First }
  - tapOn: "Second"
  - assertVisible: "Tapped"
