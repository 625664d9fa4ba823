appId: ${BASE}/inert.html
commands:
  - launchApp
  - tapOn: "Buy"
