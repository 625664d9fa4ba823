appId: ${BASE}/input-radio.html
commands:
  - launchApp
  - tapOn: "Small"
  - pressKey: ArrowDown
  - assertVisible: "Size l"
  - pressKey: ArrowDown
  - assertVisible: "Size s"
