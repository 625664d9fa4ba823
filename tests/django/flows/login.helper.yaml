appId: ${BASE}/admin/
params:
  ACCOUNT: { default: admin }
commands:
  - launchApp
  - fill: { text: "Username:", with: "${ACCOUNT}" }
  - fill: { text: "Password:", with: "${PASSWORD}" }
  - tapOn: Log in
  - assertVisible: Site administration
