appId: ${BASE}/svelte.html
commands:
  - launchApp
  - check: "Tent"
  - tapOn: "Leave"
