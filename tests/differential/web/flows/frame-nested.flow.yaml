appId: ${BASE}/frame-nested.html
commands:
  - launchApp
  - tapOn: "Card"
  - inputText: "4242"
  - assertVisible: { text: Card, value: "4242" }
  - tapOn: "Pay"
  - assertVisible: "Payment seen"
