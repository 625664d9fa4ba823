appId: ${BASE}/codemirror.html
commands:
  - launchApp
  - assertVisible: "return 42;"
  - tapOn: { css: "span[title='Fold line']" }
  - assertVisible: "return 42;"
