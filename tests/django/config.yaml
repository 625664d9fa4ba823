flows: flows/*.flow.yaml
setup: flows/login.helper.yaml
webServer:
  command: exec "${DJANGO_PYTHON:-python3}" -B serve.py 8412 data
  url: http://127.0.0.1:8412
env:
  PASSWORD: open-sesame-42
