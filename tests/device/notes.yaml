appId: com.example.app
---
- launchApp:
    clearState: true
- assertVisible: "вход"
- tapOn: Email
- inputText: ada@example.test
- tapOn:
    id: ".*:id/pass.*"
- inputText: correct horse
- hideKeyboard
- tapOn: Remember me
- assertVisible:
    id: remember
    checked: true
- tapOn: "Подключ.*"
- assertVisible: "Hello, \\w+@example\\.test"
- tapOn: New note
- inputText: Bread & butter
- tapOn: Add
- hideKeyboard
- assertVisible:
    text: Bread & butter
    childOf:
      id: notes
- tapOn:
    text: Delete
    childOf:
      containsChild: Milk
- assertVisible: Delete the note?
- tapOn: OK
- assertNotVisible: Milk
- scrollUntilVisible:
    element: Note 25
- copyTextFrom: "Note 25"
- assertTrue: ${maestro.copiedText == "Note 25"}
- stopApp
- launchApp
- assertVisible: Eggs
