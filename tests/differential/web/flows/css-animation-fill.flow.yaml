appId: ${BASE}/css-animation-fill.html
commands:
  - launchApp
  - assertVisible: Left
  - tapOn: Tint
  - assertVisible: tinted
  - tapOn: Tint
  - assertVisible: plain
  - assertVisible: Saved
