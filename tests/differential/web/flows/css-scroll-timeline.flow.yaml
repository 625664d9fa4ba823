appId: ${BASE}/css-scroll-timeline.html
commands:
  - launchApp
  - assertNotVisible: "Back to top"
  - scroll
  - assertVisible: "Back to top"
