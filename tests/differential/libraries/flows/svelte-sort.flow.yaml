appId: ${BASE}/svelte.html
commands:
  - launchApp
  - tapOn: "Sort"
  - assertVisible: { text: Drop Map, above: Drop Tent }
  - check: "Map"
  - assertVisible: "50% packed"
