appId: ${BASE}/api-pointer-capture.html
commands:
  - launchApp
  - swipe: { start: "120,120", end: "500,300" }
  - assertVisible: "Let go at 500"
