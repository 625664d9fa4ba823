appId: ${BASE}/invoker.html
commands:
  - launchApp
  - tapOn: "Delete"
  - assertVisible: "Really?"
  - tapOn: "Keep"
  - tapOn: "Rotate"
  - assertVisible: "Got --rotate"
