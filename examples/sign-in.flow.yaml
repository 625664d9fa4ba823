name: Sign in and out
appId: ${BASE}
tags: [smoke]
commands:
  - launchApp
  - runFlow: sign-in.helper.yaml
  - assertUrl: { contains: /list.html }
  - assertVisible: ${EMAIL}
  # A picture needs an engine that paints, so this step may fail without failing the flow.
  - takeScreenshot: { path: list, optional: true }
  - tapOn: Sign out
  - assertVisible: Welcome back
