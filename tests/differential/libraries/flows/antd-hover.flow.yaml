appId: ${BASE}/antd.html
commands:
  - launchApp
  - hover: "Filters"
  - assertVisible: "Narrow the list"
  - hover: "Export"
  - tapOn: "As CSV"
  - assertVisible: "Exported CSV"
