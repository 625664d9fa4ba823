appId: ${BASE}/tailwind.html
commands:
  - launchApp
  - assertNotVisible: "Pricing"
  - hover: "Products"
  - tapOn: "Pricing"
  - assertUrl: { contains: "#pricing" }
