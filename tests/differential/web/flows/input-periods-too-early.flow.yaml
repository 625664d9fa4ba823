appId: ${BASE}/input-periods.html
commands:
  - launchApp
  - tapOn: "Backdate"
  - tapOn: "Send"
  - assertVisible: { contains: "Sent" }
