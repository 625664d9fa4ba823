appId: ${BASE}/admin/library/book/?q=Dates
db: sqlite:../data/library.db
timeZone: UTC
commands:
  - setClock: 2031-03-10T09:00
  - launchApp
  - tapOn: Workbook Dates
  - tapOn: { role: link, name: Choose a Date }
  - assertVisible: March 2031
  - tapOn: ">"
  - tapOn: "15"
  - assertNotVisible: April 2031
  - tapOn: { role: link, name: Choose a Time }
  - tapOn: Noon
  - tapOn: Save
  - assertVisible: { contains: was changed successfully }
  - sql: { query: select released from library_book where slug = 'dates', assert: { first: { released: "2031-04-15 12:00:00" } } }
