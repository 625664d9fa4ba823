// Where the viewport shows text, and where it shows what cannot be read, so that a screenshot can be blacked out.

/** @typedef {{ x: number, y: number, width: number, height: number }} Patch */

const PICTURE_TAGS = /^(img|image|canvas|video|embed|object)$/;
const BOXES = { own: null, before: '::before', after: '::after' };
const COVER_MARK = 'data-airstep-cover';
const COVER = 'background-image: linear-gradient(#a0a0a0, #a0a0a0) !important; transition: none !important';

/** @param {Element} element @param {DOMRect} rect @returns {Patch[]} */
function patchInView(element, rect) {
  let [start, end] = [{ x: rect.left, y: rect.top }, { x: rect.right, y: rect.bottom }];
  for (let frame = frameOf(element); frame; frame = frameOf(frame)) [start, end] = [outOfFrame(frame, start), outOfFrame(frame, end)];
  const isInView = rect.width > 0 && rect.height > 0 && end.x > 0 && end.y > 0 && start.x < innerWidth && start.y < innerHeight;
  return isInView ? [{ ...start, width: end.x - start.x, height: end.y - start.y }] : [];
}

/** Its box, and the room that its content spills into. @param {Element} element @returns {Patch[]} */
function patchesOf(element) {
  const boxed = lineage(element).find((outer) => engineOf(outer).style(outer, 'display') !== 'contents') ?? element;
  const spills = engineOf(boxed).style(boxed, 'overflow-x') === 'visible';
  const { x, y, width, height } = boxed.getBoundingClientRect();
  const rect = spills ? new DOMRect(x, y, Math.max(width, boxed.scrollWidth), Math.max(height, boxed.scrollHeight)) : new DOMRect(x, y, width, height);
  return patchInView(boxed, rect);
}

/** @param {Element} parent @param {Node} text @param {number} start @param {number} end */
function patchesOfText(parent, text, start, end) {
  const range = parent.ownerDocument.createRange();
  range.setStart(text, start);
  range.setEnd(text, end);
  const lines = [...range.getClientRects()].filter((line) => line.width > 0);
  return lines.length ? lines.flatMap((line) => patchInView(parent, line)) : patchesOf(parent);
}

/** What a style sheet writes before and after the element. @param {Element} element */
function generatedText(element) {
  const contents = ['::before', '::after'].map((pseudo) => windowOf(element).getComputedStyle(element, pseudo).content ?? '');
  const spelt = contents.join(' ').replace(/attr\(([\w-]+)[^)]*\)/g, (_, name) => JSON.stringify(element.getAttribute(name) ?? ''));
  return (spelt.match(/"(\\.|[^"])*"/g) ?? []).map((quoted) => quoted.slice(1, -1)).join('');
}

/** @param {Element} element */
function isUnreadable(element) {
  if (PICTURE_TAGS.test(element.localName) || (is(element, 'input') && element.type === 'image')) return true;
  if (/^i?frame$/.test(element.localName)) return !(/** @type {HTMLIFrameElement} */ (element).contentDocument?.body);
  return hidesShadowRoot(element);
}

/** Whether a style's value draws a picture other than an inline icon. @param {string | undefined} value */
function drawsPicture(value = '') {
  return /url\((?!"?data:image\/svg)|data:image\/svg.*(;base64,|(<|%3c)(text|image|foreignObject))/i.test(value);
}

/** Those of the element's own boxes that have a picture in one of these. @param {Element} element @param {string[]} properties */
function boxesWithPicture(element, properties) {
  return Object.entries(BOXES).filter(([, pseudo]) => {
    const style = windowOf(element).getComputedStyle(element, pseudo);
    return properties.some((property) => drawsPicture(style.getPropertyValue(property)));
  });
}

/** Where the element's style draws a picture. @param {Element} element @returns {Patch[]} */
function patchesOfStyle(element) {
  if (!boxesWithPicture(element, ['background-image', 'content']).length) return [];
  // The background of these two fills the window.
  const { innerWidth: width, innerHeight: height } = windowOf(element);
  return /^(html|body)$/.test(element.localName) ? patchInView(element, new DOMRect(0, 0, width, height)) : patchesOf(element);
}

/** @param {Element} element */
function childrenShown(element) {
  const inner = /** @type {HTMLIFrameElement} */ (element).contentDocument?.documentElement;
  return inner ? [inner] : renderedChildren(element);
}

/** @type {(() => void)[]} */
const uncoverings = [];

/** Makes each background picture grey where it lies, so that what stands in front of it can still be seen. */
commands.coverBackgrounds = () => {
  /** @type {Map<Element, string>} */
  const marks = new Map();
  /** @param {Element} element */
  const visit = (element) => {
    if (engineOf(element).style(element, 'display') === 'none') return;
    const boxes = boxesWithPicture(element, ['background-image']);
    if (boxes.length) marks.set(element, boxes.map(([name]) => name).join(' '));
    for (const child of childrenShown(element)) if (isElement(child)) visit(child);
  };
  if (document.documentElement) visit(document.documentElement);
  const roots = new Map([...marks.keys()].map((element) => [/** @type {Document | ShadowRoot} */ (element.getRootNode()), windowOf(element)]));
  for (const [root, { CSSStyleSheet: Sheet }] of roots) {
    const sheet = new Sheet();
    sheet.replaceSync(`${Object.entries(BOXES).map(([name, pseudo]) => `[${COVER_MARK}~=${name}]${pseudo ?? ''}`).join()} { ${COVER} }`);
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    uncoverings.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet)));
  }
  for (const [element, mark] of marks) {
    element.setAttribute(COVER_MARK, mark);
    uncoverings.push(() => element.removeAttribute(COVER_MARK));
  }
};

commands.uncoverBackgrounds = () => uncoverings.splice(0).forEach((uncover) => uncover());

/** Splits a text around each of these, and keeps them. @param {string[]} texts @returns {(text: string) => string[]} */
function splitterFor(texts) {
  const escaped = [...new Set(texts)].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const pattern = new RegExp(`(${escaped.join('|')})`);
  return (text) => (texts.length ? text.split(pattern).filter(Boolean) : [text]);
}

commands.ink = (/** @type {{ apart: string[], ifForeign?: boolean }} */ { apart, ifForeign }) => {
  const split = splitterFor(apart);
  /** The text in reading order. Only the pieces in view are kept. @type {{ text: string, patches: Patch[] }[]} */
  const pieces = [];
  /** @type {Patch[]} */
  const unreadable = [];
  /** @type {Patch[]} */
  const frames = [];
  /** @param {string} text @param {Patch[]} patches */
  const write = (text, patches) => {
    if (patches.length) pieces.push({ text, patches });
  };
  /** @param {string} gap */
  const part = (gap) => {
    if (pieces.at(-1)?.text !== '\n') pieces.push({ text: gap, patches: [] });
  };
  /** @param {Element} parent @param {Node} node */
  const writeNode = (parent, node) => {
    let start = 0;
    for (const text of split(node.nodeValue ?? '')) {
      if (text.trim()) write(text.replace(/\s+/g, ' '), patchesOfText(parent, node, start, start + text.length));
      else part(' ');
      start += text.length;
    }
  };
  /** @param {Element} element */
  const visit = (element) => {
    const display = engineOf(element).style(element, 'display');
    if (display === 'none') return;
    const isBlock = is(element, 'br') || !INLINE_DISPLAY.test(display) || isField(element);
    if (isBlock) part('\n');
    unreadable.push(...patchesOfStyle(element));
    const generated = generatedText(element);
    if (generated.trim()) write(` ${generated} `, patchesOf(element));
    if (isField(element) && !isUnreadable(element)) {
      const isPassword = is(element, 'input') && element.type === 'password';
      const options = is(element, 'select') && (element.multiple || element.size > 1) ? element.textContent : '';
      const shown = isPassword ? '' : options || fieldValue(element, '') || (element.getAttribute('placeholder') ?? '');
      // The name tells the masking model what kind of value this is.
      if (shown) write(`${nameOf(element, roleOf(element))}: ${shown}`, patchesOf(element));
    } else if (isUnreadable(element)) {
      unreadable.push(...patchesOf(element));
      if (element.localName.endsWith('frame')) frames.push(...patchesOf(element));
    } else {
      for (const child of childrenShown(element)) {
        if (isElement(child)) visit(child);
        else if (child.nodeType === Node.TEXT_NODE) writeNode(element, child);
      }
    }
    if (isBlock) part('\n');
  };
  // A frame of its parent's origin has been read with that parent.
  if (document.documentElement && !(ifForeign && window.frameElement)) visit(document.documentElement);
  return { pieces, unreadable, frames };
};

/** All the text that `ink` could give, and more, with no layout. Undefined where a frame is out of reach. */
commands.roughText = () => {
  const { roots, foreignFrames } = searchRoots();
  if (foreignFrames.length) return undefined;
  const texts = [];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) if (!is(node.parentNode, 'script', 'style')) texts.push(node.nodeValue);
  }
  const values = [];
  // A style sheet may show an attribute.
  for (const element of queryAll('*', roots)) {
    if (isField(element)) values.push(/^(password|hidden)$/.test(element.type) ? '' : element.value, element.getAttribute('placeholder'));
    for (const name of element.getAttributeNames()) if (/^(data-|title$|aria-label$)/.test(name)) values.push(element.getAttribute(name));
  }
  // A secret may run through several nodes, or fill one that touches the next.
  return [texts.join(''), ...texts, ...values].join(' ').replace(/\s+/g, ' ');
};
