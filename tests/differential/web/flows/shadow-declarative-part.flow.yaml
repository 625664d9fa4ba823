appId: ${BASE}/shadow-declarative.html
commands:
  - launchApp
  - assertVisible: "Profile"
  - assertVisible: "Extra"
