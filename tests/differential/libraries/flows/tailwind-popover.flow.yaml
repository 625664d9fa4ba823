appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - assertNotVisible: "Version two is out"
  - tapOn: "News"
  - assertVisible: "Version two is out"
  - pressKey: Escape
  - assertNotVisible: "Version two is out"
