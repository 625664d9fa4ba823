name: A wrong password is refused
appId: ${BASE}
commands:
  - launchApp
  - tapOn: Email
  - inputText: ${EMAIL}
  - tapOn: Password
  - inputText: a wrong guess
  - pressKey: Enter
  - assertVisible: That email and password do not match.
  - assertNotVisible: Weekend in the hills
