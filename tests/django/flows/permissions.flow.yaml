appId: ${BASE}/admin/
setup: false
commands:
  - runFlow: { file: login.helper.yaml, env: { ACCOUNT: reader } }
  - assertNotVisible: Users
  - tapOn: Books
  - assertNotVisible: Add book
  - tapOn: Atlas 01
  - assertVisible: View book
  - assertNotVisible: { role: button, name: Save }
  - openLink: /admin/auth/user/
  - assertVisible: 403 Forbidden
