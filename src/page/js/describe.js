// Which row, dialog or landmark holds an element, and the handle that it has.

/** What snapshots call each role that holds other elements. */
const CONTAINER_BY_ROLE = new Map(Object.entries({
  alertdialog: 'dialog', article: 'article', banner: 'header', complementary: 'aside', contentinfo: 'footer',
  dialog: 'dialog', form: 'form', grid: 'table', list: 'list', listbox: 'listbox', menu: 'menu', menubar: 'menu',
  navigation: 'nav', radiogroup: 'group', region: 'region', row: 'row', search: 'search', table: 'table',
  tablist: 'tabs', toolbar: 'toolbar', tree: 'tree', treegrid: 'table',
}));
const CONTROLS =
  'a[href], button, input, select, textarea, summary, [contenteditable], [role=button], [role=link], [role=checkbox], [role=radio], [role=switch], [role=tab], [role=menuitem], [role=option], [role=treeitem]';

/** Empty for an element that is no container of note. @param {Element} element */
function containerKind(element, role = roleOf(element)) {
  if (role === 'listitem') return isLoneControl(element) ? '' : 'row';
  if (role === 'group') return nameOf(element, role) ? 'group' : '';
  if (role) return isField(element) ? '' : (CONTAINER_BY_ROLE.get(role) ?? '');
  return isCard(element) ? 'row' : '';
}

/** An item of a menu of links is only its link. @param {Element} item */
function isLoneControl(item) {
  const control = item.querySelector(CONTROLS);
  return Boolean(control) && normalize(control?.textContent) === normalize(item.textContent) && item.querySelectorAll(CONTROLS).length === 1;
}

/** A row in all but its markup: like its neighbour, with the same button and words of its own. @param {Element} element */
function isCard(element) {
  if (!is(element, 'div', 'section') || !element.firstElementChild) return false;
  const caption = (/** @type {Element} */ card) => normalize(card.querySelector('button, [role=button]')?.textContent);
  const isTwin = (/** @type {Element | null} */ other) =>
    other?.localName === element.localName && other.classList[0] === element.classList[0] && caption(other) !== '' && caption(other) === caption(element);
  return (isTwin(element.nextElementSibling) || isTwin(element.previousElementSibling)) && firstWords(element) !== '';
}

/** The first text in a row, its buttons aside. @param {Element} element @returns {string} */
function firstWords(element) {
  if (roleOf(element) === 'button' || element.matches(TEXTLESS) || engineOf(element).style(element, 'display') === 'none') return '';
  for (const child of childrenOf(element)) {
    const words = isElement(child) ? firstWords(child) : child.nodeType === Node.TEXT_NODE ? normalize(child.nodeValue) : '';
    if (words) return words;
  }
  return '';
}

/** @param {Element} element @param {string} kind */
function containerName(element, kind) {
  if (kind === 'row') return firstWords(element);
  const heading = kind === 'dialog' || kind === 'article' ? element.querySelector('h1, h2, h3, h4, h5, h6, [role=heading]') : null;
  return nameOf(element) || (heading ? readableText(heading) : '');
}

/** `$testId`, `#id` or nothing. @param {Element} element */
function handleOf(element) {
  const testId = element.getAttribute('data-testid');
  const id = element.getAttribute('id');
  return normalize(testId ? `$${testId}` : id ? `#${id}` : '');
}
