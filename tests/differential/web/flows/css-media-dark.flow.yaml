appId: ${BASE}/css-media.html
commands:
  - launchApp
  - assertNotVisible: "Dark"
  - setDarkMode: enabled
  - assertVisible: "Dark"
  - assertVisible: "Scheme changed"
