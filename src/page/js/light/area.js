// Whether an element has a box, and whether the box has an area, as far as the DOM and its styles tell.

/** @typedef {'width' | 'height'} Axis */

/** @param {Axis} axis */
const sidesOf = (axis) => (axis === 'width' ? ['left', 'right'] : ['top', 'bottom']);

/** Whether the parent renders this child at all. @param {Styled} box @param {Styled} parent */
function isRenderedIn({ element, pseudo, tag, slot, root }, parent) {
  if (parent.get('content-visibility') === 'hidden') return false;
  if (pseudo) return !REPLACED.test(parent.tag) || parent.tag === 'input';
  if (parent.shadow && root !== parent.shadow) return false;
  if (is(parent.element, 'slot')) return Boolean(slot) || !parent.element.assignedNodes().length;
  if (is(parent.element, 'details')) return parent.element.open || (tag === 'summary' && parent.element.querySelector('summary') === element);
  if (is(parent.element, 'select')) return parent.element.multiple || parent.element.size > 1 || (parent.get('appearance') === 'base-select' && guess('a styled <select>', false));
  return !/^(video|audio|canvas|iframe|textarea|meter|progress|defs|symbol|clipPath|mask|pattern)$/.test(parent.tag);
}

/** @param {Styled} box @returns {boolean} */
function isRendered(box) {
  const { parent, pseudo } = box;
  return (box.rendered ??= parent
    ? isRendered(parent) && isRenderedIn(box, parent) && !(pseudo && /^(none|normal|)$/.test(box.get('content'))) && box.get('display') !== 'none'
    : box.element.isConnected && box.get('display') !== 'none');
}

/** The text and the boxes directly in a box. @param {Styled} box @returns {Generator<Styled | string>} */
function* contentOf(box) {
  if (box.pseudo) return yield unmaskCss(box.get('content').replace(/^["']|["']$/g, ''), String);
  const folded = (is(box.element, 'details') && !box.element.open) || box.get('content-visibility') === 'hidden';
  const generates = box.shadow || box.root !== document || rulesOf(document).index('content').settings.size;
  for (const child of generates ? ['before', ...childrenOf(box.element), 'after'] : childrenOf(box.element)) {
    const inner = typeof child === 'string' ? box.generated(child) : isElement(child) ? styledOf(child) : undefined;
    if (inner && isRendered(inner)) yield* inner.get('display') === 'contents' ? contentOf(inner) : [inner];
    else if (typeof child !== 'string' && child.nodeType === Node.TEXT_NODE && !folded) yield child.nodeValue ?? '';
  }
}

/** Padding and border along an axis. @param {Styled} box @param {Axis} axis */
const edgesOf = (box, axis) => insetOf(box, sidesOf(axis)[0]) + insetOf(box, sidesOf(axis)[1]);

/** @param {Styled} box @param {string} side */
const insetOf = (box, side) => (box.insets[side] ??= (box.length(`padding-${side}`, box.viewportWidth) || 0) + (box.length(`border-${side}-width`) || 0));

/** @param {Styled} box */
const clipsContent = (box) => box.get('overflow-x') !== 'visible' || box.get('overflow-y') !== 'visible' || /paint|strict|content/.test(box.get('contain'));

/** @param {Styled} box */
const isTransformed = (box) => ['transform', 'translate', 'scale', 'rotate'].some((property) => !/^(none)?$/.test(box.get(property)));

/** The box that a positioned one is placed in. Undefined for the viewport. @param {Styled} box */
function containingBlock(box) {
  if (topLayer.some((layer) => layer === box.element) && !box.pseudo) return undefined;
  const absolute = box.get('position') === 'absolute';
  const traps = (/** @type {Styled} */ outer) =>
    isTransformed(outer) || ['filter', 'backdrop-filter', 'perspective', 'contain', 'will-change'].some((property) => !/^(none|auto|)$/.test(outer.get(property)));
  return box.parent?.line.find((outer) => (absolute && outer.get('position') !== 'static') || traps(outer));
}

/** Whether what the box holds takes up room. @param {Styled} box @param {Axis} axis @returns {boolean} */
function contentSpans(box, axis) {
  const { element, tag } = box;
  if (tag === 'img' && (!element.getAttribute('alt') || element.getAttribute('loading') === 'lazy')) {
    return guess('the size of an image, which it does not load', element.matches('[src], [srcset], picture > *'));
  }
  if (element instanceof SVGElement && tag !== 'svg' && !box.pseudo) return guess('the size of an SVG shape', true);
  if (REPLACED.test(tag)) return !/^(checkbox|radio)$/.test(element.getAttribute('type') ?? '') || !['appearance', '-webkit-appearance'].some((name) => box.get(name) === 'none');
  if (/size|strict/.test(box.get('contain') + box.get('container-type').replace('inline-size', ''))) return guess('size containment', false);
  const hasLine = () => box.length('font-size') > 0 && (axis === 'width' || box.length('line-height') !== 0 || box.get('display') === 'inline');
  let floats = false;
  for (const child of contentOf(box)) {
    if (typeof child === 'string') {
      if ((/[^ \t\r\n\u200b]/.test(child) || (child && /^(pre|break)/.test(box.get('white-space')))) && hasLine()) return true;
    } else if (child.tag === 'br' ? axis === 'height' : !child.isOutOfFlow && spans(child, axis, true)) {
      if (child.get('float') === 'none' || axis === 'width' || /flex|grid/.test(box.get('display'))) return true;
      floats = true;
    }
  }
  if (floats) return guess('the height of a box that holds only floats', true);
  const marked = box.get('display') === 'list-item' && !box.get('list-style').includes('none');
  return axis === 'height' && (marked || (!box.pseudo && /** @type {HTMLElement} */ (element).isContentEditable));
}

/** Whether the items that cannot shrink may take all the room. @param {Styled} flex @param {Axis} axis */
function isCrowded(flex, axis) {
  const rigid = [...contentOf(flex)].map((item) => (typeof item !== 'string' && item.length('flex-shrink') === 0 && sketchOf(item.element)?.[axis]) || 0);
  return rigid.reduce((sum, size) => sum + size, 0) > 0.9 * (sketchOf(flex.element)?.[axis] ?? 0);
}

/** Whether the inside of the box has a size along an axis. @param {Styled} box @param {Axis} axis @param {boolean} forParent @returns {boolean} */
function insideSpans(box, axis, forParent) {
  const display = box.get('display');
  if (display === 'inline' && !REPLACED.test(box.tag)) return contentSpans(box, 'width') || (axis === 'height' && !forParent);
  const table = display.startsWith('table');
  if (box.length(`max-${axis}`) === 0 && !table) return false;
  const { container } = box;
  const layout = box.isOutOfFlow ? 'positioned' : (container?.get('display') ?? '');
  const around = () => {
    const outer = layout === 'positioned' ? containingBlock(box) : container?.line.find((one) => !/^(inline|contents)$/.test(one.get('display')));
    return !outer || insideSpans(outer, axis, false) || outer.length(`min-${axis}`, 100) > 0 || (layout === 'positioned' && edgesOf(outer, axis) > 0);
  };
  if (layout.includes('flex') && clipsContent(box) && /column/.test(container?.get('flex-direction') ?? '') === (axis === 'height')) {
    const collapsed = box.length('flex-basis') === 0 && !(box.length('flex-grow') > 0);
    if (collapsed || (!forParent && container?.get(axis) && !around())) return guess('a flex item that may shrink to nothing', false);
  }
  const tracks = `grid-template-${axis === 'width' ? 'columns' : 'rows'}`;
  const noTrack = (/** @type {Styled | undefined} */ grid) => grid?.get('display').includes('grid') && /(^|\s)0(fr|px)?(\s|$)/.test(grid.get(tracks));
  if (noTrack(box) || noTrack(container)) return guess('a grid track of no size', (noTrack(box) ? box : container)?.get(tracks).includes(' ') ?? true);

  const size = box.get(axis);
  const length = box.length(axis);
  if (length > 0 && !engineNamed && layout.includes('flex') && box.length('flex-shrink') !== 0 && !contentSpans(box, axis) && container && isCrowded(container, axis)) {
    return guess('an empty flex item that may shrink to nothing', true);
  }
  if (length >= 0) return length > 0 || (table && contentSpans(box, axis));
  if (/\d/.test(size) && !/^[\d.]+%$/.test(size)) return guess(`${axis}: ${size}`, true);
  const stretched = layout === 'positioned' && sidesOf(axis).every((side) => /\d/.test(box.get(side))) && !REPLACED.test(box.tag);
  if (stretched || (size.endsWith('%') && layout === 'positioned')) return around();
  if (size.endsWith('%') && !forParent && (axis === 'width' || container?.length(axis) === 0)) return around();
  const fills = axis === 'width' && /^(block|flex|grid|list-item|flow-root)$/.test(display) && !/positioned|flex|grid/.test(layout);
  if (fills && !forParent && !size.includes('content') && !REPLACED.test(box.tag) && box.tag !== 'button' && box.get('float') === 'none') return around();
  if (contentSpans(box, axis)) return true;
  const mayStretch = (size.endsWith('%') && /\d/.test(container?.get(axis) ?? '')) || /flex|grid|table/.test(layout) || /\d/.test(box.get('aspect-ratio') + box.get('grid-template-rows'));
  return mayStretch && !forParent && guess('the size of an empty box, which may be stretched', true);
}

/** `forParent` asks only for the room that the box itself claims. @param {Styled} box @param {Axis} axis @param {boolean} forParent */
function spans(box, axis, forParent = false) {
  const [inside, doubt] = withMisgiving(() => insideSpans(box, axis, forParent));
  if (inside && !doubt) return true;
  const inline = box.get('display') === 'inline' && !REPLACED.test(box.tag);
  if (edgesOf(box, inline ? 'width' : axis) > 0 || (!inline && box.length(`min-${axis}`, 100) > 0)) return true;
  misgiving ??= doubt;
  return inside;
}

/** @param {Styled} box */
function isScaledAway(box) {
  const transform = `${box.get('transform')} scale(${box.get('scale') || 1})`;
  if (!transform.startsWith(' scale(1)') && box.get('display') !== 'inline') {
    if (/matrix|rotate(x|y|3d)|calc/.test(transform) || /^[xy]/.test(box.get('rotate'))) guess(`transform: ${transform}`, true);
    return [...transform.matchAll(/scale(?:x|y|3d)?\(([^)]*)\)/g)].some(([, factors]) => factors.split(/[\s,]+/, 2).some((one) => parseFloat(one) === 0));
  }
  return false;
}

/** @param {Styled} box */
const hasBoxArea = (box) =>
  isRendered(box) && box.get('display') !== 'contents' && spans(box, 'height') && spans(box, 'width') && !box.line.some(isScaledAway);
