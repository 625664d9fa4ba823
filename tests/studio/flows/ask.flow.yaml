name: Ask for a login test
commands:
  - openLink: ${STUDIO}
  - tapOn: Message
  - inputText: Write a login test for ${EMAIL}
  - pressKey: Enter

  - assertVisible: The agent needs a secret
  - assertVisible: To sign in <b>once</b>
  - inputText: ${PASSWORD}
  - tapOn: Save to .env

  - assertVisible: Done
  - assertVisible: { css: .call, contains: "inputText: ${EMAIL}" }
  - assertVisible: { css: .diff .added, contains: "tapOn: Sign in" }
  - assertVisible: { css: .prose, contains: "It signs in as ${EMAIL}. <img src=x" }
  - assertVisible: Passed
  - assertVisible: The app's screen
  - assertVisible: { role: treeitem, name: login.flow.yaml }

  - assertNotVisible: { contains: PASSED Login }
  - tapOn: Details
  - assertVisible: { contains: PASSED Login }
  - assertVisible: { contains: 320 in · 480 cached · 56 out }
