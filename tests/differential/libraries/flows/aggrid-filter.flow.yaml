appId: ${BASE}/aggrid.html
commands:
  - launchApp
  - tapOn: "Part Filter Input"
  - inputText: "432"
  - assertVisible: "S432"
  - assertNotVisible: "S1"
  - tapOn: { css: ".ag-header-select-all input" }
  - assertVisible: "500 selected"
