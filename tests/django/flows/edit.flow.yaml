appId: ${BASE}/admin/library/book/?q=Edit
commands:
  - launchApp
  - tapOn: Workbook Edit
  - assertNotVisible: "Summary:"
  - tapOn: Extras
  - fill: { text: "Summary:", with: "Two\nlines" }
  - tapOn: "Title:"
  - pressKey: End
  - inputText: ", revised"
  - tapOn: Save and continue editing
  - tapOn: { role: link, name: History }
  - assertVisible: Changed Title and Summary.
