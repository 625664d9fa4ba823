appId: ${BASE}/admin/library/book/?q=Chapters
db: sqlite:../data/library.db
commands:
  - launchApp
  - tapOn: Workbook Chapters
  - check: { role: checkbox, below: Delete? }
  - tapOn: Add another Chapter
  - tapOn: Add another Chapter
  - tapOn: { text: Remove, index: 0, of: 2 }
  - tapOn: { id: id_chapter_set-1-heading }
  - inputText: Departure
  - pressKey: Tab
  - inputText: "11"
  - pressKey: ArrowUp
  - tapOn: Save
  - assertVisible: { contains: was changed successfully }
  - sql:
      query: select heading, pages from library_chapter join library_book b on b.id = book_id where slug = 'chapters'
      assert: { rows: 1, first: { heading: Departure, pages: 12 } }
