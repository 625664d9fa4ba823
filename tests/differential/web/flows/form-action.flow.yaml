appId: ${BASE}/form-action.html
commands:
  - launchApp
  - tapOn: "Save draft"
  - assertVisible: "Query ?title=&outside=1&as=draft&via=script"
