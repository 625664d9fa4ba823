# Serves app/ on a free loopback port for the run, and puts its address in ${BASE}.
webServer:
  dir: app

env:
  EMAIL: ada@example.com
  # Its name says that it is a secret, so no output or report shows the value.
  PASSWORD: lovelace-1815
