appId: ${BASE}/mouse-events.html
commands:
  - launchApp
  - tapOn: "Target"
  - assertVisible: "pointerenter:mouse pointerdown:mouse mousedown focus pointerup:mouse mouseup click:mouse"
