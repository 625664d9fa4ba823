appId: ${BASE}/admin/library/book/?q=Delete
db: sqlite:../data/library.db
commands:
  - launchApp
  - tapOn: Workbook Delete
  - tapOn: Delete
  - assertVisible: "Chapter: Preface"
  - tapOn: No, take me back
  - tapOn: Delete
  - tapOn: Yes, I’m sure
  - assertVisible: The book “Workbook Delete” was deleted successfully.
  - sql: { query: select id from library_book where slug = 'delete', assert: { rows: 0 } }
