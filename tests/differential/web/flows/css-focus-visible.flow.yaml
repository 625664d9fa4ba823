appId: ${BASE}/css-focus-visible.html
commands:
  - launchApp
  - tapOn: "Cut"
  - pressKey: Tab
  - assertVisible: "Copy hint"
