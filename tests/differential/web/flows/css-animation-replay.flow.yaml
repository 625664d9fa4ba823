appId: ${BASE}/css-animation-replay.html
commands:
  - launchApp
  - assertVisible: Picked 0 times
  - tapOn: Pick
  - assertVisible: Picked 1 times
