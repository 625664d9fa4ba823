appId: ${BASE}/flatpickr.html
commands:
  - launchApp
  - tapOn: "Stay"
  - tapOn: "March 9, 2027"
  - tapOn: "March 12, 2027"
  - assertVisible: "Chosen 2027-03-09 to 2027-03-12"
