appId: ${BASE}/admin/library/book/add/
db: sqlite:../data/library.db
commands:
  - launchApp
  - inputText: Night Train
  - assertVisible: { text: "Slug:", value: night-train }
  - tapOn: { css: .field-author .select2-selection }
  - inputText: zoë
  - assertNotVisible: Map Maker
  - tapOn: Zoë Ünal
  - selectOption: { text: "Status:", option: Published }
  - fill: { text: "Price:", with: "12.50" }
  - uncheck: In stock
  - tapOn: Save
  - assertVisible: The book “Night Train” was added successfully.
  - assertNoErrors
  - sql:
      query: select name, status, price, in_stock from library_book join library_author a on a.id = author_id where slug = 'night-train'
      assert: { first: { name: Zoë Ünal, status: published, price: 12.5, in_stock: false } }
