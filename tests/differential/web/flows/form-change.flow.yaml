appId: ${BASE}/form-change.html
commands:
  - launchApp
  - tapOn: "Name"
  - inputText: "A"
  - pressKey: Enter
  - assertVisible: "Name is A"
  - inputText: "B"
  - pressKey: Tab
  - assertVisible: "Name is AB"
  - inputText: "C"
  - tapOn: "Profile"
  - assertVisible: "Bio is C"
