appId: ${BASE}/invoker.html
commands:
  - launchApp
  - tapOn: "Delete"
  - tapOn: "Rotate"
