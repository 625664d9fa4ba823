appId: ${BASE}/admin/auth/user/add/
commands:
  - launchApp
  - fill: { text: "Username:", with: newcomer }
  - check: Disabled
  - assertNotVisible: "Password confirmation:"
  - check: Enabled
  - fill: { text: "Password:", with: "${PASSWORD}" }
  - fill: { text: "Password confirmation:", with: "${PASSWORD}" }
  - tapOn: Save
  - check: Staff status
  - doubleTapOn: Readers
  - tapOn: Save
  - switchBrowser: newcomer
  - runFlow: { file: login.helper.yaml, env: { ACCOUNT: newcomer } }
  - assertNotVisible: Authors
  - assertVisible: Books
