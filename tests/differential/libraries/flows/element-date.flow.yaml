appId: ${BASE}/element.html
commands:
  - launchApp
  - tapOn: "Payout"
  - tapOn: "Pay day"
  - tapOn: "Next Month"
  - tapOn: "15"
  - assertVisible: "Paid on 2027-04-15"
