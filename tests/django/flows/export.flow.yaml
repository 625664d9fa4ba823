appId: ${BASE}/admin/library/book/?q=atlas
commands:
  - launchApp
  - check: Select all objects on this page for an action
  - tapOn: Select all 25 books
  - selectOption: { role: combobox, option: Export as CSV }
  - tapOn: Go
  - assertDownload: { name: books.csv, contains: ["Atlas 01,8.00", "Atlas 25,20.00"] }
