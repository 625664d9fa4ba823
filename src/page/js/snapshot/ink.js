// Where the viewport shows text, and where it shows what cannot be read, so that a screenshot can be blacked out.

/** @typedef {{ x: number, y: number, width: number, height: number }} Patch */

const PICTURE_TAGS = /^(img|image|canvas|video|embed|object)$/;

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

/** @param {Element} parent @param {Node} text */
function patchesOfText(parent, text) {
  const range = parent.ownerDocument.createRange();
  range.selectNodeContents(text);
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
  return hidesShadowRoot(element) || (!element.firstElementChild && /url\((?!"?data:image\/svg)/.test(engineOf(element).style(element, 'background-image')));
}

commands.ink = () => {
  /** The text in reading order. Only the pieces in view are kept. @type {{ text: string, patches: Patch[] }[]} */
  const pieces = [];
  /** @type {Patch[]} */
  const unreadable = [];
  /** @param {string} text @param {Patch[]} patches */
  const write = (text, patches) => {
    if (patches.length) pieces.push({ text, patches });
  };
  /** @param {string} gap */
  const part = (gap) => {
    if (pieces.at(-1)?.text !== '\n') pieces.push({ text: gap, patches: [] });
  };
  /** @param {Element} element */
  const visit = (element) => {
    const display = engineOf(element).style(element, 'display');
    if (display === 'none') return;
    const isBlock = is(element, 'br') || !INLINE_DISPLAY.test(display) || isField(element);
    if (isBlock) part('\n');
    const generated = generatedText(element);
    if (generated.trim()) write(` ${generated} `, patchesOf(element));
    if (isField(element) && !isUnreadable(element)) {
      const isPassword = is(element, 'input') && element.type === 'password';
      const options = is(element, 'select') && (element.multiple || element.size > 1) ? element.textContent : '';
      const shown = isPassword ? '' : options || fieldValue(element, '') || (element.getAttribute('placeholder') ?? '');
      // The name tells the masking model what kind of value this is.
      if (shown) write(`${nameOf(element, roleOf(element))}: ${shown}`, patchesOf(element));
    } else if (isUnreadable(element)) unreadable.push(...patchesOf(element));
    else {
      const inner = /** @type {HTMLIFrameElement} */ (element).contentDocument?.documentElement;
      for (const child of inner ? [inner] : renderedChildren(element)) {
        if (isElement(child)) visit(child);
        else if (child.nodeType !== Node.TEXT_NODE) continue;
        else if (child.nodeValue?.trim()) write(child.nodeValue.replace(/\s+/g, ' '), patchesOfText(element, child));
        else part(' ');
      }
    }
    if (isBlock) part('\n');
  };
  if (document.documentElement) visit(document.documentElement);
  return { pieces, unreadable };
};
