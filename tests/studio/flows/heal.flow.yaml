name: See the login test fail, have it healed, and restore it
commands:
  - openLink: ${STUDIO}
  - tapOn: { role: button, name: Run }
  - assertVisible: Failed
  - assertVisible: { css: .step.failed, contains: Sign in }

  - tapOn: Draft
  - assertVisible: Verified
  - tapOn: Run to green
  - assertVisible: Done, verified
  - assertVisible: { css: .diff .removed, contains: Sign in }
  - assertVisible: { css: .cm-line, contains: Log in }

  - tapOn: { text: Restore, index: 1, of: 2 }
  - assertVisible: Restored login.flow.yaml
  - assertVisible: { css: .cm-line, contains: "tapOn: Sign in" }
