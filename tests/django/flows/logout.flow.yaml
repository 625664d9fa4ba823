appId: ${BASE}/admin/
setup: false
commands:
  - runFlow: { file: login.helper.yaml, env: { ACCOUNT: leaver } }
  - tapOn: Log out
  - assertVisible: Logged out
  - openLink: /admin/library/book/
  - assertUrl: { contains: "/admin/login/?next=/admin/library/book/" }
