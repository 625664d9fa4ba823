appId: ${BASE}/css-transform.html
commands:
  - launchApp
  - tapOn: "Flipped"
