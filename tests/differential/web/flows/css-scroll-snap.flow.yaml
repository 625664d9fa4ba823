appId: ${BASE}/css-scroll-snap.html
commands:
  - launchApp
  - tapOn: "Next"
  - assertVisible: "At 300"
