appId: ${BASE}/input-events.html
commands:
  - launchApp
  - tapOn: "Traced"
  - inputText: "a"
  - assertVisible: "keydown:KeyA keypress:KeyA beforeinput:insertText input:insertText keyup:KeyA"
