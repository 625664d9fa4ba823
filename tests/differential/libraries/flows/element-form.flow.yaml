appId: ${BASE}/element.html
commands:
  - launchApp
  - tapOn: "New claim"
  - tapOn: "Purpose"
  - inputText: "Fair"
  - tapOn: "Choose a kind"
  - tapOn: "Travel"
  - tapOn: "increase number"
  - tapOn: "Save"
  - assertVisible: "Fair: Travel, 2 nights"
