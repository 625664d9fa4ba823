appId: ${BASE}/input-periods.html
commands:
  - launchApp
  - tapOn: "Postpone"
  - tapOn: "Send"
  - assertVisible: "Sent 2027-02 2027-W05 2027-02-03T04:05 #ff8800 web 2027-03-05"
