appId: ${BASE}/css-generated.html
commands:
  - launchApp
  - tapOn: "Like"
