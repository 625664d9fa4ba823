appId: ${BASE}/svelte.html
commands:
  - launchApp
  - check: "Tent"
  - check: "Map"
  - tapOn: "Leave"
  - tapOn: "Sort"
