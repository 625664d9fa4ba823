# A *.helper.yaml file runs only when a flow calls it.
commands:
  - tapOn: Email
  - inputText: ${EMAIL}
  - tapOn: Password
  - inputText: ${PASSWORD}
  - tapOn: { role: button, name: Sign in }
  - assertVisible: Weekend in the hills
