appId: ${BASE}/output.html
commands:
  - launchApp
  - tapOn: "Count"
  - inputText: "7"
  - assertVisible: "21"
  - assertVisible: { css: "progress[value='7']" }
  - assertVisible: { css: "meter[value='7']" }
  - tapOn: "Clear"
  - assertVisible: { css: output, text: "0" }
