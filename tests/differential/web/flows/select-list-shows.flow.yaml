appId: ${BASE}/select-two-lists.html
commands:
  - launchApp
  - assertNotVisible: Olives
