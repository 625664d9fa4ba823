appId: ${BASE}/admin/library/book/?q=Popup
commands:
  - launchApp
  - tapOn: Workbook Popup
  - tapOn: { role: link, name: Add another publisher }
  - assertVisible: Add publisher
  - inputText: West Press
  - tapOn: Save
  - assertVisible: { text: "Publisher:", value: West Press }
  - tapOn: { role: link, name: Change selected publisher }
  - fill: { text: "Name:", with: Far West Press }
  - pressKey: Enter
  - assertVisible: { text: "Publisher:", value: Far West Press }
  - assertNoErrors
  - assertVisible: Change book
