appId: ${BASE}/shoelace.html
commands:
  - launchApp
  - tapOn: "Guest"
  - inputText: "Visitor"
  - tapOn: { css: "sl-select" }
  - tapOn: "Suite"
  - tapOn: "Book"
  - assertVisible: "Booked a suite for Visitor"
