appId: ${BASE}/shadow-declarative.html
commands:
  - launchApp
  - assertVisible: "Current"
  - assertNotVisible: "Former"
  - tapOn: "Profile"
  - assertVisible: { text: Nickname, focused: true }
