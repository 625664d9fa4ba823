// Roles, names and states, as assistive technology reports them.

/** @type {Record<string, string>} */
const ROLE_BY_TAG = {
  article: 'article', aside: 'complementary', blockquote: 'blockquote', button: 'button', caption: 'caption',
  dd: 'definition', details: 'group', dialog: 'dialog', dt: 'term', fieldset: 'group', figure: 'figure', form: 'form',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading', hr: 'separator',
  li: 'listitem', main: 'main', menu: 'list', meter: 'meter', nav: 'navigation', ol: 'list', optgroup: 'group',
  option: 'option', output: 'status', p: 'paragraph', progress: 'progressbar', search: 'search', summary: 'button',
  svg: 'img', table: 'table', tbody: 'rowgroup', td: 'cell', textarea: 'textbox', tfoot: 'rowgroup',
  thead: 'rowgroup', tr: 'row', ul: 'list',
};
/** @type {Record<string, string>} */
const ROLE_BY_INPUT = {
  button: 'button', checkbox: 'checkbox', file: 'button', hidden: '', image: 'button', number: 'spinbutton',
  radio: 'radio', range: 'slider', reset: 'button', search: 'searchbox', submit: 'button',
};
const NAMED_BY_CONTENT =
  /^(button|cell|checkbox|columnheader|gridcell|heading|link|menuitem.*|option|radio|row|rowheader|switch|tab|tooltip|treeitem)$/;
const INPUT_ROLES = /^(checkbox|combobox|radio|searchbox|slider|spinbutton|switch|textbox)$/;

/** Empty for an element with no role of note. @param {Element} element @returns {string} */
function roleOf(element) {
  const explicit = element.getAttribute('role')?.trim().split(/\s+/)[0].toLowerCase();
  if (explicit) return explicit === 'image' ? 'img' : explicit;
  const tag = element.localName;
  if (is(element, 'input')) return ROLE_BY_INPUT[element.type] ?? (element.hasAttribute('list') ? 'combobox' : 'textbox');
  if (is(element, 'select')) return isListBox(element) ? 'listbox' : 'combobox';
  if (tag === 'a' || tag === 'area') return element.hasAttribute('href') ? 'link' : '';
  if (tag === 'img') return element.getAttribute('alt') === '' ? '' : 'img';
  if (tag === 'section') return element.matches('[aria-label], [aria-labelledby]') ? 'region' : '';
  if (tag === 'header' || tag === 'footer') {
    if (element.parentElement?.closest('article, aside, main, nav, section')) return '';
    return tag === 'header' ? 'banner' : 'contentinfo';
  }
  if (tag === 'th') {
    const scope = element.getAttribute('scope');
    const inDataRow = scope !== 'col' && element.parentElement?.querySelector(':scope > td') && !element.closest('thead');
    return scope === 'row' || inDataRow ? 'rowheader' : 'columnheader';
  }
  if (/^(|true|plaintext-only)$/.test(element.getAttribute('contenteditable') ?? 'false')) return 'textbox';
  return Object.hasOwn(ROLE_BY_TAG, tag) ? ROLE_BY_TAG[tag] : '';
}

/** @param {Element} element */
const takesInput = (element) => isField(element) || INPUT_ROLES.test(roleOf(element));

/** The text of an element's content, with images and icons by their own names. @param {Element} element @returns {string} */
function contentName(element) {
  if (!element.firstElementChild && !element.shadowRoot && !is(element, 'slot')) return element.textContent ?? '';
  let name = '';
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.TEXT_NODE) name += child.nodeValue;
    if (!isElement(child) || child.getAttribute('aria-hidden') === 'true') continue;
    if (child.localName === 'title') name += child.textContent;
    const display = engineOf(child).style(child, 'display');
    if (display === 'none' || child.matches(TEXTLESS)) continue;
    const gap = display === 'inline' && !is(child, 'br') ? '' : ' ';
    name += gap + (child.getAttribute('aria-label') || child.getAttribute('alt') || contentName(child)) + gap;
  }
  return name;
}

/** The accessible name. @param {Element} element @param {string} role */
function nameOf(element, role = roleOf(element)) {
  const attribute = (/** @type {string} */ name) => element.getAttribute(name);
  const named = (/** @type {Iterable<Element>} */ sources) =>
    normalize([...sources].map((source) => source.getAttribute('aria-label') || contentName(source)).join(' '));
  return normalize(
    named(referencedBy(element, 'aria-labelledby')) ||
      attribute('aria-label')?.trim() ||
      (isField(element) && named(element.labels ?? [])) ||
      (is(element, 'input') && role === 'button' && shownValue(element)) ||
      attribute('alt') ||
      (element.matches('fieldset, table, figure, svg') &&
        named([...element.children].filter((child) => /^(legend|caption|figcaption|title)$/.test(child.localName)))) ||
      (NAMED_BY_CONTENT.test(role) && normalize(contentName(element))) ||
      attribute('title') ||
      attribute('placeholder') ||
      // An icon's tooltip is all that its link says.
      (NAMED_BY_CONTENT.test(role) ? element.querySelector('[title]')?.getAttribute('title') : ''),
  );
}

/** The text that `copyTextFrom` takes. @param {Element} element */
const copiedText = (element) => shownValue(element) || readableText(element) || element.getAttribute('placeholder') || nameOf(element);

/** The control that a tap on `element` works: itself, or the button or link around it. @param {Element} element */
function controlAround(element) {
  if (isField(element)) return element;
  const around = lineage(element).find((outer) => outer.matches('button, a[href], [role=button], [role=link]'));
  return around?.ownerDocument === element.ownerDocument ? around : element;
}

/** @param {Element} element */
function isEnabled(element) {
  const control = controlAround(element);
  if (control.matches('button, input, select, textarea, option, optgroup, fieldset')) {
    if (control.hasAttribute('disabled') || control.parentElement?.closest('optgroup[disabled]')) return false;
    for (let set = control.closest('fieldset[disabled]'); set; set = set.parentElement?.closest('fieldset[disabled]') ?? null) {
      if (!set.querySelector(':scope > legend')?.contains(control)) return false;
    }
  }
  const marked = lineage(control).find((outer) => outer.hasAttribute('aria-disabled'));
  return marked?.getAttribute('aria-disabled') !== 'true';
}

/** The nearest element that holds a state for `element`: itself, its label's control or an ancestor. @param {Element} element @param {string} css */
function stateHolder(element, css) {
  if (element.matches(css)) return element;
  const control = element.closest('label')?.control;
  return control?.matches(css) ? control : lineage(element).find((outer) => outer.matches(css));
}

/** Undefined for an element that cannot be checked. @param {Element} element */
function isChecked(element) {
  const holder = stateHolder(element, 'input[type=checkbox i], input[type=radio i], [aria-checked], [aria-pressed]');
  if (is(holder, 'input') && /^(checkbox|radio)$/.test(holder.type)) return holder.checked;
  return holder && (holder.getAttribute('aria-checked') ?? holder.getAttribute('aria-pressed')) === 'true';
}

/** @param {Element} element */
function isSelected(element) {
  const holder = stateHolder(element, 'option, [aria-selected]');
  return is(holder, 'option') ? holder.selected : holder?.getAttribute('aria-selected') === 'true';
}

/** @param {Element} element */
function isFocused(element) {
  const focused = focusedElement();
  return focused === element || focused === controlAround(element);
}

/** Such as `<div id="veil" class="dim">`. @param {Element} element */
function tagOf(element) {
  const shown = ['id', 'class', 'data-testid'].flatMap((name) => {
    const value = element.getAttribute(name);
    return value ? ` ${name}=${quote(value, 50)}` : [];
  });
  return `<${element.localName}${shown.join('')}>`;
}
