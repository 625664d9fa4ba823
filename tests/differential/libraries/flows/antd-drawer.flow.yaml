appId: ${BASE}/antd.html
commands:
  - launchApp
  - tapOn: "Filters"
  - assertVisible: "No filters yet"
  - tapOn: "New order"
