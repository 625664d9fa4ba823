appId: ${BASE}/codemirror.html
commands:
  - launchApp
  - tapOn: "Source"
  - pressKey: "ctrl+End"
  - inputText: "invo"
  - tapOn: { role: option, text: invoiceCount }
  - assertVisible: "Line 4: [invoiceCount]"
