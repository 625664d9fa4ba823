appId: ${BASE}/mui.html
commands:
  - launchApp
  - tapOn: "Settings"
  - check: "Digest"
  - assertVisible: "Digest on"
  - tapOn: { testId: seats }
  - assertVisible: "5 seats"
  - tapOn: "Danger zone"
  - tapOn: "Close team"
  - assertVisible: "Team closed"
