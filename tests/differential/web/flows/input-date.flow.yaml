appId: ${BASE}/input-date.html
commands:
  - launchApp
  - tapOn: "Guest"
  - pressKey: Tab
  - inputText: "03152027"
  - assertVisible: "Arrives 2027-03-15"
