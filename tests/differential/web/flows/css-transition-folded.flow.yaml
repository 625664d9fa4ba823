appId: ${BASE}/css-transition.html
commands:
  - launchApp
  - tapOn: "Inside"
