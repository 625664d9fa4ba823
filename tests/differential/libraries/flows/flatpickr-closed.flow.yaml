appId: ${BASE}/flatpickr.html
commands:
  - launchApp
  - tapOn: "Visit"
  - assertVisible: "March 15, 2027"
  - pressKey: Escape
  - tapOn: "March 15, 2027"
