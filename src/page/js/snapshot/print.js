// What tells an element from the rest, so that `heal` can find it after the page has changed.
// It rides on the answer to a step's own look, so it reads no layout. What the page says goes as digests.

const WIRING = /^(href|name|onclick|formaction|aria-controls|placeholder|title|hx-(get|post|put|patch|delete)|data-(.*target|action|test|test-id|cy|qa))$/;
/** How many elements on each side are noted as being others. */
const PEER_REACH = 40;
/** Takes in the controls, in half the time. */
const PEERS = 'a, button, input, select, textarea, summary, [role], [contenteditable]';

/** 24 bits, and 0 for no text. @param {string | null | undefined} text */
function digestOf(text) {
  if (!text) return 0;
  let hash = text.length;
  for (let at = Math.min(text.length, 200); at--; ) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return Math.imul(hash ^ (hash >>> 15), 16777619) >>> 8 || 1;
}

/** A cheap stand-in for the name. @param {Element} element */
function captionDigest(element) {
  let caption = element.getAttribute('aria-label');
  if (caption) return digestOf(caption);
  if (isField(element)) {
    const fixed = isTextField(element) ? '' : element.getAttribute('value');
    caption = element.getAttribute('placeholder') || element.closest('label')?.textContent || fixed || element.getAttribute('name');
  } else caption = element.firstElementChild && !element.matches(CONTROLS) ? maestroText(element) : element.textContent;
  return digestOf(caption?.trim() || element.getAttribute('title'));
}

/** @param {Element} element */
const handleDigests = (element) => [digestOf(element.getAttribute('id')), digestOf(element.getAttribute('data-testid'))].filter(Boolean).map((digest) => -digest);

/** The nearest text on one side. @param {Element} element @param {'firstChild' | 'lastChild'} into @param {'nextSibling' | 'previousSibling'} along */
function textBeside(element, into, along) {
  /** @param {Node | null} node @returns {string} */
  const firstText = (node) => {
    for (; node; node = node[along]) {
      const text = node.nodeType === 3 ? node.nodeValue?.trim() : is(node, 'script', 'style') ? '' : firstText(node[into]);
      if (text) return text;
    }
    return '';
  };
  let text = '';
  for (let at = /** @type {Node | null} */ (element); at && !text; at = at.parentNode) text = firstText(at[along]);
  return text;
}

/** Mirrors `page::snapshot::Print`. @param {Element} element */
function printOf(element) {
  const role = roleOf(element);
  const control = element.matches(CONTROLS);
  const name = control ? nameOf(element, role) : '';
  const outer = lineage(element).slice(1);
  const [row, dialog] = ['row', 'dialog'].map((kind) => outer.find((one) => (kind === 'row' || one.matches('dialog, [role]')) && containerKind(one) === kind));
  const rowName = row && firstWords(row);
  const wired = (/** @type {string} */ key) => WIRING.test(key) && !/^(#?$|javascript:)/.test(element.getAttribute(key) ?? '');
  return {
    tag: element.localName,
    role,
    control,
    input: is(element, 'input') ? element.type : '',
    name: name.length > 120 ? '' : name,
    id: element.getAttribute('id') ?? '',
    testId: element.getAttribute('data-testid') ?? '',
    caption: captionDigest(element),
    handles: handleDigests(element),
    wiring: element.getAttributeNames().filter(wired).map((key) => digestOf(`${key}=${element.getAttribute(key)}`)),
    content: digestOf(element.textContent?.trim()),
    look: digestOf(element.getAttribute('class')),
    // A row that starts with a field's own label is layout, not data.
    row: rowName === name && (isTextField(element) || is(element, 'select')) ? 0 : digestOf(rowName),
    dialog: digestOf(dialog && `dialog ${containerName(dialog, 'dialog')}`),
    holder: digestOf(outer.find((one) => one.hasAttribute('id'))?.getAttribute('id')),
    parents: digestOf(outer.slice(0, 3).map((one) => `${one.localName}.${one.classList[0]}`).join()),
    before: digestOf(textBeside(element, 'lastChild', 'previousSibling')),
    after: digestOf(textBeside(element, 'firstChild', 'nextSibling')),
    page: digestOf(element.ownerDocument.location?.pathname.replace(/[^/]*\d[^/]*/g, '0')),
  };
}

/** The print of a step's one match, with the others that stood around it. @param {Element[]} found @param {Need} need @param {Query} query */
function printOfMatch(found, need, { selector }) {
  if (found.length !== 1 || need === 'gone') return undefined;
  const element = controlAround(found[0]);
  const control = element.matches(CONTROLS);
  // An expected text is never healed.
  if (need === 'seen' && !control && !(selector.id || selector.testId || selector.css)) return undefined;
  const kin = [.../** @type {Document} */ (element.getRootNode()).querySelectorAll(control ? PEERS : `${PEERS}, ${element.localName.replace(/[^\w-]/g, '\\$&')}`)];
  const start = Math.max(0, Math.min(kin.indexOf(element) - PEER_REACH, kin.length - 2 * PEER_REACH));
  const print = printOf(element);
  const peers = new Set();
  let twins = 0;
  for (const peer of kin.slice(start, start + 2 * PEER_REACH)) {
    if (peer === element) continue;
    const caption = captionDigest(peer);
    if (caption === print.caption && peer.localName === print.tag) twins++;
    if (caption) peers.add(caption);
    for (const handle of handleDigests(peer)) peers.add(handle);
  }
  return { ...print, peers: [...peers], twins, crowded: kin.length > 2 * PEER_REACH };
}
