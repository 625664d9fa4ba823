appId: ${BASE}/api-unload.html
commands:
  - launchApp
  - tapOn: Leave
  - assertUrl: { contains: again }
  - reload
  - assertVisible: Kept the draft
  - assertNoErrors
