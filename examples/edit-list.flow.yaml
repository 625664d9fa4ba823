name: Add, pack and remove items
appId: ${BASE}
tags: [smoke]
commands:
  - launchApp
  - runFlow: sign-in.helper.yaml
  - assertVisible: 1 of 4 packed
  - tapOn: New item
  - inputText: Thermos
  - selectOption: { role: combobox, name: Category, option: Food }
  - tapOn: Add
  - assertVisible: 1 of 5 packed
  - tapOn: { role: checkbox, name: Thermos }
  - assertVisible: { role: checkbox, name: Thermos, checked: true }
  - tapOn: Remove Head torch
  - assertNotVisible: Head torch
  - assertVisible: 2 of 4 packed
