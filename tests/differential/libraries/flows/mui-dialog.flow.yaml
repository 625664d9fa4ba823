appId: ${BASE}/mui.html
commands:
  - launchApp
  - tapOn: "Invite"
  - tapOn: { role: textbox, name: Mail }
  - inputText: "a@example.org"
  - tapOn: { role: combobox, text: Viewer }
  - tapOn: "Editor"
  - tapOn: "Send"
  - assertVisible: "Invited a@example.org as editor"
  - assertNotVisible: "Send"
