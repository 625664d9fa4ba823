appId: ${BASE}/css-rounded.html
commands:
  - launchApp
  - tapOn: "Cut off"
