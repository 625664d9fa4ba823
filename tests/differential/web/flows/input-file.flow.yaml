appId: ${BASE}/input-file.html
commands:
  - launchApp
  - uploadFile: { text: Files, files: [list.txt, stock.csv] }
  - assertVisible: "list.txt,stock.csv: Milk, eggs"
  - uploadFile: { id: concealed, files: stock.csv }
  - assertVisible: "stock.csv: item,count milk,2"
