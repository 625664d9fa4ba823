appId: ${BASE}/quill.html
commands:
  - launchApp
  - tapOn: { css: ".ql-picker-item[data-value='2']" }
