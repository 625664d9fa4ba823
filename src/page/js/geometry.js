// Where an element is, and whether a user can see it.

/** A point of a frame's viewport, in its parent's. @param {Element} frame @param {Point} point @returns {Point} */
function outOfFrame(frame, { x, y }) {
  const { left, top, width } = frame.getBoundingClientRect();
  const scale = Math.round(width) / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  const padding = (/** @type {string} */ side) => parseFloat(engineOf(frame).style(frame, `padding-${side}`)) || 0;
  return { x: left + (frame.clientLeft + padding('left') + x) * scale, y: top + (frame.clientTop + padding('top') + y) * scale };
}

/** @param {Element} element @returns {Box} */
function boxOf(element) {
  const boxless = engineOf(element).style(element, 'display') === 'contents';
  const range = boxless ? element.ownerDocument.createRange() : undefined;
  range?.selectNodeContents(element);
  let { left, top, width, height } = range?.getBoundingClientRect() ?? engineOf(element).rect(element);
  for (let frame = frameOf(element); frame; frame = frameOf(frame)) {
    const end = outOfFrame(frame, { x: left + width, y: top + height });
    ({ x: left, y: top } = outOfFrame(frame, { x: left, y: top }));
    [width, height] = [end.x - left, end.y - top];
  }
  return { left, top, width, height, right: left + width, bottom: top + height };
}

/** Rendered with an area and not `visibility: hidden`, in the viewport or not. @param {Element} element @returns {boolean} */
function isShown(element) {
  const own = engineOf(element);
  if (!own.hasArea(element)) return own.style(element, 'display') === 'contents' && showsContents(element);
  const frame = frameOf(element);
  return own.style(element, 'visibility') === 'visible' && (!frame || isShown(frame));
}

/** For an element with no box of its own. @param {Element} element */
function showsContents(element) {
  const own = engineOf(element);
  const boxed = lineage(element).find((outer) => own.style(outer, 'display') !== 'contents');
  const textShows = boxed && own.hasArea(boxed) && own.style(element, 'visibility') === 'visible';
  return childrenOf(element).some((child) =>
    isElement(child) ? isShown(child) : textShows && child.nodeType === Node.TEXT_NODE && normalize(child.nodeValue) !== '',
  );
}

/** The share of the element's area that lies in the viewport, from 0 to 1. @param {Element} element */
function shareInView(element) {
  if (engine.aimWithoutLayout) return 1;
  const { left, top, right, bottom, width, height } = boxOf(element);
  // One that is larger than the viewport counts as whole when it fills it.
  const across = (Math.min(right, innerWidth) - Math.max(left, 0)) / Math.min(width, innerWidth);
  const down = (Math.min(bottom, innerHeight) - Math.max(top, 0)) / Math.min(height, innerHeight);
  return across > 0 && down > 0 ? across * down : 0;
}

/** Maestro's meaning of visible. @param {Element} element */
function isOnScreen(element) {
  const inView = (/** @type {Element} */ one) => isShown(one) && shareInView(one) >= 0.1;
  if (is(element, 'option')) {
    const select = element.closest('select');
    if (select && select === focusedElement()) return inView(select);
  }
  return inView(element) || (engineOf(element).style(element, 'display') !== 'none' && [...element.querySelectorAll('*')].some(inView));
}

/** Why `isShown` is false, for messages. @param {Element} element */
function whyHidden(element) {
  const select = is(element, 'option') ? element.closest('select') : null;
  if (select && !isListBox(select) && isShown(select)) return `an option of ${tagOf(select)}; choose it with selectOption`;
  for (const outer of lineage(element)) {
    const where = outer === element ? '' : ` on ${tagOf(outer)}`;
    if (engineOf(outer).style(outer, 'display') === 'none') return `display: none${where}`;
    if (outer !== element && is(outer, 'details') && !outer.open) return 'inside a closed <details>';
  }
  const visibility = engineOf(element).style(element, 'visibility');
  return visibility && visibility !== 'visible' ? `visibility: ${visibility}` : 'it has no size';
}
