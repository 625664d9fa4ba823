appId: ${BASE}/antd.html
commands:
  - launchApp
  - tapOn: "Delivery"
  - tapOn: "Delivery day"
  - inputText: "2027-03-10"
  - tapOn: { css: "td[title='2027-03-18']" }
  - assertVisible: "Due 2027-03-18"
