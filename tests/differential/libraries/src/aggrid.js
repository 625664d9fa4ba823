import { AllCommunityModule, ModuleRegistry, createGrid } from 'ag-grid-community';

ModuleRegistry.registerModules([AllCommunityModule]);

const output = document.querySelector('output');
const main = document.querySelector('main');
main.style.height = '400px';

createGrid(main, {
  rowData: Array.from({ length: 500 }, (_, index) => ({ part: `Part ${index + 1}`, stock: 1000 + index, shelf: `S${index + 1}` })),
  columnDefs: [{ field: 'part', filter: true, floatingFilter: true }, { field: 'stock', editable: true }, { field: 'shelf' }],
  rowSelection: { mode: 'multiRow' },
  onCellValueChanged: ({ data }) => (output.value = `${data.part} has ${data.stock}`),
  onSelectionChanged: ({ api }) => (output.value = `${api.getSelectedRows().length} selected`),
});
