appId: ${BASE}/admin/library/book/?q=atlas
commands:
  - launchApp
  - tapOn: { role: link, name: Draft }
  - tapOn: South Press
  - assertNotVisible: Atlas 05
  - tapOn: By status
  - assertNotVisible: { role: link, name: Draft }
  - reload
  - assertNotVisible: { role: link, name: Draft }
  - assertVisible: { css: "#result_list tbody tr", index: 0, of: 2 }
