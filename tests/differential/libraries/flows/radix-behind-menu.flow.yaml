appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "More"
  - tapOn: "Files"
