appId: ${BASE}/input-search.html
commands:
  - launchApp
  - tapOn: "Find"
  - inputText: "tea"
  - assertVisible: "Finding tea"
  - pressKey: Escape
  - assertVisible: "Showing all"
