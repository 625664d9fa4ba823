appId: ${BASE}/css-has-relations.html
commands:
  - launchApp
  - tapOn: "Cover"
  - tapOn: "Toggle"
