appId: ${BASE}/css-sticky.html
commands:
  - launchApp
  - tapOn: "Edit last"
  - assertVisible: "Edited"
  - assertVisible: { text: Heading, below: First row }
