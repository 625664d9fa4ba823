appId: ${BASE}/form-validation.html
commands:
  - launchApp
  - tapOn: "Coupon"
  - inputText: "OLD"
  - tapOn: "Order"
  - assertVisible: "Expired"
  - assertVisible: { text: Coupon, focused: true }
  - eraseText
  - tapOn: "Order"
  - assertVisible: "Ordered"
