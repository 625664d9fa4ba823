appId: ${BASE}/select-two-lists.html
commands:
  - launchApp
  - assertNotVisible: Anchovies
  - doubleTapOn: Basil
  - tapOn: Rocket
  - tapOn: Take
  - selectOption: { id: free, options: [Olives, Onion] }
  - tapOn: Take
  - assertVisible: { text: Basil, childOf: { id: taken } }
  - assertVisible: { text: Rocket, childOf: { id: taken } }
  - assertVisible: { text: Olives, childOf: { id: taken } }
  - assertVisible: { text: Onion, childOf: { id: taken } }
  - assertVisible: { text: Pepper, childOf: { id: free } }
