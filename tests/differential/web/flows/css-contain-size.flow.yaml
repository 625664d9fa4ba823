appId: ${BASE}/css-contain.html
commands:
  - launchApp
  - assertVisible: { id: sized }
