appId: ${BASE}/tab-new.html
commands:
  - launchApp
  - tapOn: "Sign in"
  - tapOn: "Finish"
  - assertVisible: "Signed in"
