appId: ${BASE}/css-focus-visible.html
commands:
  - launchApp
  - tapOn: "Cut"
  - assertVisible: "Cut hint"
