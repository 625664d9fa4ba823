appId: ${BASE}/antd.html
commands:
  - launchApp
  - tapOn: "New order"
  - tapOn: "OK"
  - assertVisible: "Name the product"
  - assertNotVisible: "Order details"
