appId: ${BASE}/input-number.html
commands:
  - launchApp
  - tapOn: "Seats"
  - pressKey: ArrowUp
  - assertVisible: "3 seats"
  - pressKey: ArrowUp
  - pressKey: ArrowUp
  - assertVisible: "4 seats"
  - pressKey: ArrowDown
  - assertVisible: "3 seats"
