appId: ${BASE}/flatpickr.html
commands:
  - launchApp
  - tapOn: "Visit"
  - tapOn: { css: ".open .flatpickr-next-month" }
  - tapOn: "April 15, 2027"
  - assertVisible: "Chosen 2027-04-15"
  - assertNotVisible: "April 15, 2027"
