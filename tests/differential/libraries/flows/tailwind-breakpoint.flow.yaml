appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - tapOn: "Open menu"
