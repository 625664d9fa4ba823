appId: ${BASE}/input-range.html
commands:
  - launchApp
  - tapOn: "Volume"
  - assertVisible: "Volume 5"
  - pressKey: ArrowRight
  - assertVisible: "Volume 6"
  - pressKey: End
  - assertVisible: "Volume 10"
