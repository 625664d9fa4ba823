appId: ${BASE}/select-multiple.html
commands:
  - launchApp
  - tapOn: { role: option, name: Olives }
  - assertVisible: "With Olives"
  - pressKey: "shift+ArrowDown"
  - assertVisible: "With Olives,Onion"
