# Maestro's form: a header, `---`, then the steps. Here a text is a regular expression that ignores case.
name: The list survives a restart
url: ${BASE}
---
- launchApp
- runFlow: sign-in.helper.yaml
- tapOn:
    id: new-item
- inputText: Compass
- pressKey: Enter
- assertVisible: "\\d of 5 packed"
- launchApp
- assertVisible: compass
