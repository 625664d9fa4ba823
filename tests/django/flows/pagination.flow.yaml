appId: ${BASE}/admin/library/book/?q=atlas
commands:
  - launchApp
  - assertNotVisible: Atlas 11
  - tapOn: { role: link, name: "3" }
  - assertVisible: Atlas 25
  - assertNotVisible: Atlas 20
  - tapOn: Show all
  - scrollUntilVisible: Atlas 25
  - assertVisible: Atlas 20
