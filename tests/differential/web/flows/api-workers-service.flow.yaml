appId: ${BASE}/api-workers.html
commands:
  - launchApp
  - tapOn: "Intercept"
  - assertVisible: "From the service worker"
