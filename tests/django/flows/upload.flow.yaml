appId: ${BASE}/admin/library/book/?q=Sample
commands:
  - launchApp
  - tapOn: Workbook Sample
  - tapOn: Extras
  - uploadFile: { text: "Sample:", files: sample.txt }
  - tapOn: Save and continue editing
  - tapOn: Extras
  - tapOn: { role: link, contains: .txt }
  - assertVisible: Call me a sample.
