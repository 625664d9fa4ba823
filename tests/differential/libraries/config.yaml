webServer:
  dir: site
flows: flows/*.flow.yaml
