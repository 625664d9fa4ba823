appId: ${BASE}/css-animation-restart.html
commands:
  - launchApp
  - assertVisible: flash
  - tapOn: By class
  - assertVisible: flash flash
  - tapOn: By display
  - assertVisible: flash flash flash
  - tapOn: By moving
  - assertVisible: flash flash flash flash
  - tapOn: Add one
  - assertVisible: flash flash flash flash slide
