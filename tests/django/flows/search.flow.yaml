appId: ${BASE}/admin/library/book/
commands:
  - launchApp
  - fill: { role: textbox, name: Search, with: atlas 2 }
  - pressKey: Enter
  - assertVisible: { contains: 8 results }
  - assertNotVisible: Atlas 01
  - back
  - assertVisible: Atlas 01
  - forward
  - assertVisible: Atlas 25
