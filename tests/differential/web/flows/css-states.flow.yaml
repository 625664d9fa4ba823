appId: ${BASE}/css-states.html
commands:
  - launchApp
  - assertVisible: "Fixed"
  - assertVisible: "Hei"
  - tapOn: "Offers"
  - assertVisible: "Half price"
  - tapOn: "More"
  - assertVisible: "Opened"
  - tapOn: "Count"
  - inputText: "9"
  - assertVisible: "Too many"
