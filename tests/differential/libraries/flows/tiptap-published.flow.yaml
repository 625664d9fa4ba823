appId: ${BASE}/tiptap.html
commands:
  - launchApp
  - tapOn: "Post"
  - inputText: "Final"
  - tapOn: "Publish"
  - tapOn: "Post"
  - pressKey: x
  - assertVisible: { contains: "Finalx" }
