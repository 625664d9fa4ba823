appId: ${BASE}/api-platform.html
commands:
  - launchApp
  - tapOn: "Clone"
  - assertVisible: "Cloned 5"
  - tapOn: "Hash"
  - assertVisible: "Sum 227, id 36"
  - tapOn: "Zip"
  - assertVisible: "Round trip"
