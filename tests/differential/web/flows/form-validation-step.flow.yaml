appId: ${BASE}/form-validation.html
commands:
  - launchApp
  - tapOn: "Boxes"
  - inputText: "3"
  - tapOn: "Order"
  - assertVisible: "Ordered"
