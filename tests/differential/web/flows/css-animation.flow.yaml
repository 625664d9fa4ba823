appId: ${BASE}/css-animation.html
commands:
  - launchApp
  - tapOn: "Dismiss"
  - assertVisible: "Ended leave"
  - assertNotVisible: "Banner"
