appId: ${BASE}/css-line-clamp.html
commands:
  - launchApp
  - assertVisible: { id: teaser, height: 48 }
  - assertVisible: "Read more"
