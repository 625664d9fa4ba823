appId: ${BASE}/select-custom.html
commands:
  - launchApp
  - tapOn: "Plan"
  - tapOn: { css: "option[value=team]" }
  - assertVisible: "Plan team"
