appId: ${BASE}/api-intl.html
commands:
  - launchApp
  - assertVisible: "1.234,50 € / 1 février 2027 / yesterday / a, z, and ä / 2"
