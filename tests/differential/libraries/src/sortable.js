import Sortable from 'sortablejs';

const lists = [...document.querySelectorAll('ul')];
const order = (list) => [...list.children].map((card) => card.textContent).join(' ');

for (const list of lists) {
  Sortable.create(list, {
    group: { name: 'cards', put: list.id !== 'archive' },
    animation: 100,
    filter: '.pinned',
    // The last column drags by pointer events, the others by the browser's drag and drop.
    forceFallback: list.id === 'ideas',
    onEnd: () => (document.querySelector('output').value = lists.map(order).join(' / ')),
  });
}
