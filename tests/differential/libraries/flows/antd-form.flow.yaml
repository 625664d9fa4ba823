appId: ${BASE}/antd.html
commands:
  - launchApp
  - tapOn: "New order"
  - tapOn: "Product"
  - inputText: "Desk"
  - tapOn: "City"
  - tapOn: { css: .ant-select-item-option, text: Rome }
  - tapOn: "OK"
  - assertVisible: "Desk goes to Rome"
  - assertNotVisible: "Order details"
