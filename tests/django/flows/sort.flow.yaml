appId: ${BASE}/admin/library/book/?q=atlas
commands:
  - launchApp
  - tapOn: Price
  - assertVisible: { text: Atlas 15, above: Atlas 04 }
  - hover: Price
  - tapOn: { css: .column-price a, name: Toggle sorting }
  - assertVisible: { text: Atlas 11, above: Atlas 22 }
