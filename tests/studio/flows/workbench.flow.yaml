name: Write, check, record, run and read the report
commands:
  - openLink: ${STUDIO}
  - tapOn: { role: button, name: New flow }
  - inputText: wrong
  - pressKey: Enter
  - assertVisible: { role: treeitem, name: wrong.flow.yaml }
  - assertVisible: Valid

  # Checked as it is typed
  - tapOn: "- launchApp"
  - pressKey: End
  - inputText: "9"
  - assertVisible: 1 error
  - assertVisible: { css: .problems button, contains: launchApp9 }
  - pressKey: Backspace
  - assertVisible: Valid

  # Recorded on the live screen, from where a run has left it
  - pressKey: ctrl+Enter
  - assertVisible: Passed
  - tapOn: Record
  - tapOn: { css: .viewport img.tap, point: "50%,50%" }
  - assertVisible: "- tapOn: Sign in"
  - selectOption: { css: .entry select, option: Step }
  - tapOn: Send to the page
  - inputText: "assertVisible: Wrong password"
  - pressKey: Enter
  - assertVisible: "- assertVisible: Wrong password"

  - tapOn: { role: button, name: Run }
  - assertVisible: { css: .step.passed, contains: Wrong password }
  - tapOn: Open the report
  - assertVisible: 1 passed
  - assertVisible: { css: .report .step.passed, contains: Wrong password }

  - tapOn: { role: button, name: Terminal }
  - assertVisible: { css: .xterm-rows, contains: " " }
  - inputText: airstep validate
  - pressKey: Enter
  - assertVisible: { css: .xterm-rows, contains: 1 flow valid }
