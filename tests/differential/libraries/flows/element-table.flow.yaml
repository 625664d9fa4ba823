appId: ${BASE}/element.html
commands:
  - launchApp
  - tapOn: "Sum"
  - assertVisible: { text: Lunch, above: Taxi }
  - hover: "Clear"
  - assertVisible: "Cannot be undone"
  - tapOn: "Clear"
  - tapOn: "OK"
  - assertVisible: "No Data"
