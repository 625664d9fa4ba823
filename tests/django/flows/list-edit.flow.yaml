appId: ${BASE}/admin/library/book/?q=Stock
db: sqlite:../data/library.db
commands:
  - launchApp
  - uncheck: { role: checkbox, rightOf: Workbook Stock }
  - tapOn: Go
  - dismissDialog: You have unsaved changes
  - tapOn: Save
  - assertVisible: 1 book was changed successfully.
  - sql: { query: select in_stock from library_book where slug = 'stock', assert: { first: { in_stock: false } } }
