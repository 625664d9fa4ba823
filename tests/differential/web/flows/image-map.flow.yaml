appId: ${BASE}/image-map.html
commands:
  - launchApp
  - tapOn: { point: "170,70" }
  - assertUrl: { contains: "#east" }
