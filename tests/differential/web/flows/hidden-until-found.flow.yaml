appId: ${BASE}/hidden-until-found.html
commands:
  - launchApp
  - assertNotVisible: "Forty-two"
  - tapOn: "Jump"
  - assertVisible: "Forty-two"
