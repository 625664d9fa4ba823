appId: ${BASE}/admin/library/book/?q=Bulk
db: sqlite:../data/library.db
commands:
  - launchApp
  - check: Select all objects on this page for an action
  - uncheck: { role: checkbox, leftOf: Workbook Bulk 2 }
  - assertVisible: 2 of 3 selected
  - selectOption: { name: "Action:", role: combobox, option: Publish selected books }
  - tapOn: Go
  - assertVisible: 2 books were published.
  - sql: { query: select slug from library_book where slug like 'bulk%' and status = 'draft', assert: { rows: 1, first: { slug: bulk-2 } } }
