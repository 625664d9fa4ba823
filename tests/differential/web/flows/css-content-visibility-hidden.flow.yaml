appId: ${BASE}/css-content-visibility.html
commands:
  - launchApp
  - tapOn: "Skipped"
