// Builds, in an engine that draws, the document that `copy.js` copied.

/** @param {Document} target @param {CopiedDocument} copy @returns {Promise<unknown>} */
function buildDocument(target, copy) {
  /** Work that needs the elements to be in the page. @type {(() => unknown)[]} */
  const finishing = [];
  /** @type {Promise<unknown>[]} */
  const loading = [];

  /** @param {ParentNode} parent @param {CopiedNode} node */
  const build = (parent, node) => {
    if (typeof node === 'string') return parent.append(node);
    const element = target.createElementNS(node.namespace, node.tag);
    for (const [name, value] of node.attributes) {
      try {
        if (name.startsWith('xlink:')) element.setAttributeNS('http://www.w3.org/1999/xlink', name, value);
        else if (name !== 'loading' && !(node.layer && name === 'open')) element.setAttribute(name, value);
      } catch {
        // The parser accepts names that the DOM refuses, and no style can depend on those.
      }
    }
    if (element.matches('link[href]:not([disabled]), img[src]')) {
      loading.push(new NativePromise((resolve) => ['load', 'error'].forEach((type) => element.addEventListener(type, resolve))));
    }
    for (const child of node.children) build(element, child);
    if (node.shadow) fill(element.attachShadow({ mode: 'open' }), node.shadow);
    parent.append(element);
    finishing.push(() => {
      Object.assign(element, node.state);
      if (node.layer) return is(element, 'dialog') ? element.showModal() : /** @type {HTMLElement} */ (element).showPopover();
      return node.frame && is(element, 'iframe') && element.contentDocument && buildDocument(element.contentDocument, node.frame);
    });
  };

  /** @param {Document | ShadowRoot} root @param {CopiedRoot} copied */
  const fill = (root, { children, sheets }) => {
    for (const child of children) build(root, child);
    finishing.push(() => {
      for (const text of sheets) (root === target ? target.documentElement : root).append(Object.assign(target.createElement('style'), { textContent: text }));
    });
  };

  target.open();
  target.write(copy.standards ? '<!doctype html>' : '');
  target.close();
  const base = { tag: 'base', namespace: target.documentElement.namespaceURI, attributes: /** @type {[string, string][]} */ ([['href', copy.base]]), state: {}, children: [] };
  target.documentElement.remove();
  const [html] = copy.children;
  if (typeof html === 'object') html.children.unshift(base);
  fill(target, copy);
  return NativePromise.all([...finishing.map((finish) => finish()), ...loading]);
}

commands.replicate = async (/** @type {{ copy: CopiedDocument, budget: number }} */ { copy, budget }) => {
  await NativePromise.race([buildDocument(document, copy).then(() => document.fonts?.ready), sleep(budget)]);
};
