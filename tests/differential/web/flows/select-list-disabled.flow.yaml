appId: ${BASE}/select-two-lists.html
commands:
  - launchApp
  - tapOn: Truffle
