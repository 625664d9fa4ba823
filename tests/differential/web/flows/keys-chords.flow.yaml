appId: ${BASE}/keys-chords.html
commands:
  - launchApp
  - tapOn: "Command"
  - pressKey: "ctrl+k"
  - assertVisible: "ctrl KeyK 75"
  - pressKey: "alt+shift+ArrowDown"
  - assertVisible: "alt shift ArrowDown 40"
  - pressKey: "F2"
  - assertVisible: "F2 113"
  - assertVisible: { text: Command, value: "" }
