appId: ${BASE}/admin/
setup: false
data: bad-logins.csv
commands:
  - launchApp
  - inputText: ${account}
  - pressKey: Tab
  - inputText: ${guess}
  - pressKey: Enter
  - assertVisible: { text: "Username:", value: "${account}" }
  - assertVisible: { css: .errornote, contains: Please enter the correct username and password }
