appId: ${BASE}/flatpickr.html
commands:
  - launchApp
  - tapOn: "Visit"
  - tapOn: "March 14, 2027"
  - assertVisible: "Chosen 2027-03-14"
