appId: ${BASE}/css-clip-path.html
commands:
  - launchApp
  - tapOn: "Inset"
