appId: ${BASE}/admin/
setup: false
env:
  NEW_PASSWORD: a-longer-one-77
commands:
  - runFlow: { file: login.helper.yaml, env: { ACCOUNT: changer } }
  - tapOn: Change password
  - fill: { text: "Old password:", with: "${PASSWORD}" }
  - fill: { text: "New password:", with: "${NEW_PASSWORD}" }
  - fill: { text: "New password confirmation:", with: something-else }
  - tapOn: Change my password
  - assertVisible: The two password fields didn’t match.
  - fill: { text: "Old password:", with: "${PASSWORD}" }
  - fill: { text: "New password:", with: "${NEW_PASSWORD}" }
  - fill: { text: "New password confirmation:", with: "${NEW_PASSWORD}" }
  - pressKey: Enter
  - assertVisible: Your password was changed.
  - tapOn: Log out
  - runFlow: { file: login.helper.yaml, env: { ACCOUNT: changer, PASSWORD: "${NEW_PASSWORD}" } }
  - assertVisible: { id: user-tools, contains: changer }
