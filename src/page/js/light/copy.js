// Copies the document as it is now, for an engine that can draw it.

/** @typedef {{ children: CopiedNode[], sheets: string[] }} CopiedRoot */
/** @typedef {string | { tag: string, namespace: string | null, attributes: [string, string][], state: Record<string, unknown>, layer?: boolean, children: CopiedNode[], shadow?: CopiedRoot, frame?: CopiedDocument }} CopiedNode */
/** @typedef {CopiedRoot & { base: string, standards: boolean }} CopiedDocument */

/** @param {CSSStyleSheet} sheet */
const copySheet = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join('\n');

/** Nothing in the copy may run, navigate or load another document. @param {Node} node @returns {CopiedNode[]} */
function copyNode(node) {
  if (node.nodeType === Node.TEXT_NODE) return [node.nodeValue ?? ''];
  if (!isElement(node) || node.matches('script, noscript, base, meta, object, embed, frame, link:not([rel~=stylesheet i])')) return [];
  const active = is(node, 'iframe') ? /^(on|src)/i : /^(on|autofocus$|autoplay$)/i;
  const attributes = [...node.attributes].filter(({ name }) => !active.test(name)).map(({ name, value }) => /** @type {[string, string]} */ ([name, value]));
  /** @type {Record<string, unknown>} */
  const state = {};
  if (is(node, 'input')) Object.assign(state, { checked: node.checked, indeterminate: node.indeterminate });
  if (isTextField(node) || (is(node, 'input') && /range|color/.test(node.type))) state.value = node.value;
  if (is(node, 'option')) state.selected = node.selected;
  const inner = is(node, 'iframe') ? node.contentDocument : null;
  // A sheet that scripts fill has rules but no text.
  const children = is(node, 'style') && node.sheet && !node.textContent?.trim() ? [copySheet(node.sheet)] : [...node.childNodes].flatMap(copyNode);
  const layer = node.matches('dialog, [popover]') && node.matches(':modal, :popover-open');
  const shadow = node.shadowRoot ? copyRoot(node.shadowRoot) : undefined;
  return [{ tag: node.localName, namespace: node.namespaceURI, attributes, state, layer, children, shadow, frame: inner ? copyDocument(inner) : undefined }];
}

/** @param {Document | ShadowRoot} root @returns {CopiedRoot} */
const copyRoot = (root) => ({ children: [...root.childNodes].flatMap(copyNode), sheets: [...root.adoptedStyleSheets].map(copySheet) });

/** @param {Document} source @returns {CopiedDocument} */
const copyDocument = (source) => ({ ...copyRoot(source), base: source.baseURI, standards: source.compatMode === 'CSS1Compat' });

commands.copy = () => copyDocument(document);
