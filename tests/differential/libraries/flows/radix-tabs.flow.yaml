appId: ${BASE}/radix.html
commands:
  - launchApp
  - tapOn: "Tasks"
  - pressKey: ArrowRight
  - assertVisible: "No files"
  - assertNotVisible: "Two open tasks"
  - hover: "Watch"
  - assertVisible: "Get every update"
