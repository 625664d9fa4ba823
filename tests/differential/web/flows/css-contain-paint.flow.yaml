appId: ${BASE}/css-contain.html
commands:
  - launchApp
  - tapOn: "Clipped"
