appId: ${BASE}/shoelace.html
commands:
  - launchApp
  - tapOn: "Book"
  - assertVisible: { contains: "Booked a" }
