appId: ${BASE}/admin/library/book/add/
commands:
  - launchApp
  - fill: { text: "Slug:", with: atlas-1 }
  - fill: { text: "Price:", with: "-3" }
  - tapOn: Save
  - assertVisible: Please correct the errors below.
  - assertVisible: { text: This field is required., above: "Title:" }
  - assertVisible: Book with this Slug already exists.
  - assertVisible: { css: .field-price, contains: greater than or equal to 0 }
