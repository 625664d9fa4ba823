// The page's content as text, or as the HTML of what it shows.

/** The tags that mean something in Markdown. */
const MARKED_TAGS = /^(a|b|blockquote|br|caption|code|del|em|h[1-6]|hr|i|img|li|ol|p|pre|strong|table|t(body|foot|head|[dhr])|ul)$/;

/** @typedef {{ open(element: Element, display: string): void, close(element: Element, display: string): void, text(text: string, exact: boolean): void }} Writer */

/** Walks what is shown, through shadow roots and frames. @param {Element} element @param {Writer} writer */
function walkShown(element, writer, exact = false) {
  const own = engineOf(element);
  const display = UNREAD_TAGS.has(element.localName) ? 'none' : own.style(element, 'display');
  if (display === 'none') return;
  const isVisible = () => own.style(element, 'visibility') === 'visible';
  writer.open(element, display);
  if (is(element, 'iframe')) {
    if (element.contentDocument?.body && isShown(element)) walkShown(element.contentDocument.body, writer);
  } else if (isField(element)) {
    if (!isTextField(element) && isVisible()) writer.text(` ${shownValue(element)} `, false);
  } else {
    /** @type {boolean | undefined} */
    let visible;
    for (const child of renderedChildren(element)) {
      if (isElement(child)) walkShown(child, writer, exact || is(element, 'pre'));
      else if (child.nodeType === Node.TEXT_NODE && (visible ??= isVisible())) writer.text(child.nodeValue ?? '', exact || is(element, 'pre'));
    }
  }
  writer.close(element, display);
}

/** A line for each block, and tabs between cells. @param {Element} root */
function plainText(root) {
  if (isField(root)) return shownValue(root);
  /** @type {string[]} */
  const pieces = [];
  let gap = '';
  /** @param {string} wider */
  const widen = (wider) => (gap = ['\n', '\t', ' '].find((one) => one === wider || one === gap) ?? '');
  /** @type {Writer['open']} */
  const edge = (element, display) => {
    if (is(element, 'td', 'th')) widen('\t');
    else widen(is(element, 'br', 'tr') || !INLINE_DISPLAY.test(display) ? '\n' : is(element, 'button') ? ' ' : '');
  };
  walkShown(root, {
    open: edge,
    close: edge,
    text(text, exact) {
      const words = exact ? text : normalize(text);
      if (!exact && /^\s/.test(text)) widen(' ');
      if (!words) return;
      pieces.push(pieces.length ? gap : '', words);
      gap = !exact && /\s$/.test(text) ? ' ' : '';
    },
  });
  return pieces.join('');
}

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** Only the tags that Markdown can say, with whole addresses. @param {Element} root */
function shownHtml(root) {
  let html = '';
  /** @param {Element} element @param {string} display */
  const boundary = (element, display) => (INLINE_DISPLAY.test(display) ? (is(element, 'button') ? ' ' : '') : '<div></div>');
  /** @param {Element} element */
  const attributes = (element) => {
    if (is(element, 'a')) return element.href ? ` href="${escapeHtml(element.href)}"` : '';
    if (is(element, 'img')) return ` alt="${escapeHtml(element.alt)}" src="${element.src.startsWith('data:') ? 'data:' : escapeHtml(element.src)}"`;
    return ['class', 'start'].map((name) => (is(element, 'code', 'ol') && element.hasAttribute(name) ? ` ${name}="${escapeHtml(element.getAttribute(name) ?? '')}"` : '')).join('');
  };
  /** Markdown has no table without a header, and no image without an address. @param {Element} element */
  const opening = (element) => {
    if (is(element, 'img') && !element.getAttribute('src')) return escapeHtml(element.alt);
    const columns = is(element, 'table') && !element.querySelector('th, thead, table') ? (element.querySelector('tr')?.children.length ?? 0) : 0;
    return `<${element.localName}${attributes(element)}>${columns > 1 ? `<thead><tr>${'<th></th>'.repeat(columns)}</tr></thead>` : ''}`;
  };
  walkShown(root, {
    open: (element, display) => (html += MARKED_TAGS.test(element.localName) ? opening(element) : boundary(element, display)),
    close: (element, display) => (html += is(element, 'br', 'hr', 'img') ? '' : MARKED_TAGS.test(element.localName) ? `</${element.localName}>` : boundary(element, display)),
    text: (text) => (html += escapeHtml(text)),
  });
  // The parser drops the parts of a table that stand outside one.
  return root.matches('tr, td, th, thead, tbody, tfoot') ? `<table>${html}</table>` : html;
}

commands.read = (/** @type {{ query?: Query, mode: 'text' | 'markdown' | 'html' }} */ { query, mode }) => {
  const whole = mode === 'html' ? document.documentElement : (document.body ?? document.documentElement);
  const found = query ? resolve(query) : whole && innerWidth > 0 ? [whole] : [];
  const all = new Set(found);
  const outermost = found.filter((element) => !lineage(element).slice(1).some((outer) => all.has(outer)));
  return outermost.map(mode === 'text' ? plainText : mode === 'markdown' ? shownHtml : (element) => element.outerHTML);
};

/** What password fields hold, so that it can be hidden. */
commands.passwords = () =>
  queryAll('input[type=password i]').flatMap((field) => [/** @type {HTMLInputElement} */ (field).value, field.getAttribute('value') ?? '']);
