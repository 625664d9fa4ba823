appId: ${BASE}/api-view-transition.html
commands:
  - launchApp
  - tapOn: "Open"
  - assertVisible: "Detail"
  - assertVisible: "Arrived"
