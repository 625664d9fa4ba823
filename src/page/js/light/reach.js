// What keeps the pointer from an element whatever the layout: modals, `inert`, closed boxes and layers over everything.

/** The layers that a box is painted in, outermost first. @param {Styled} box */
function paintLayers(box) {
  const layers = [];
  for (const outer of box.line) {
    const raised = outer.pseudo ? -1 : topLayer.findIndex((layer) => layer === outer.element);
    if (raised >= 0) return [{ box: outer, z: 1e10 + raised }, ...layers];
    const position = outer.get('position');
    const z = position !== 'static' || /flex|grid/.test(outer.container?.get('display') ?? '') ? outer.length('z-index') : NaN;
    const effects = ['filter', 'backdrop-filter', 'clip-path', 'mask', 'contain', 'isolation', 'will-change', 'mix-blend-mode', 'perspective'];
    const stacks = !Number.isNaN(z) || /fixed|sticky/.test(position) || outer.length('opacity', 1) < 1 || isTransformed(outer);
    if (stacks || effects.some((property) => !/^(none|auto|normal|)$/.test(outer.get(property))) || (position !== 'static' && !layers.length)) {
      layers.unshift({ box: outer, z: z || 0 });
    }
  }
  return layers;
}

/** The two boxes under one parent that hold these. One is missing if it holds the other. @param {Styled} a @param {Styled} b @returns {(Styled | undefined)[]} */
function branchesOf(a, b) {
  const [ofA, ofB] = [a.line.toReversed(), b.line.toReversed()];
  const fork = ofA.findIndex((box, at) => box !== ofB[at]);
  return fork < 0 ? [undefined, ofB[ofA.length]] : [ofA[fork], ofB[fork]];
}

/** @param {Styled} a @param {Styled} b */
function comesAfter(a, b) {
  const [ofA, ofB] = branchesOf(a, b);
  if (!ofA || !ofB) return Boolean(ofA);
  if (ofA.pseudo || ofB.pseudo) return ofA.pseudo === 'after' || ofB.pseudo === 'before';
  const order = /flex|grid/.test(ofA.container?.get('display') ?? '') ? (ofA.length('order') || 0) - (ofB.length('order') || 0) : 0;
  return order ? order > 0 : Boolean(ofB.element.compareDocumentPosition(ofA.element) & Node.DOCUMENT_POSITION_FOLLOWING);
}

/** Undefined when both are painted in the flow of one layer. @param {Styled} a @param {Styled} b */
function paintsAbove(a, b) {
  const [ofA, ofB] = [paintLayers(a), paintLayers(b)];
  let at = 0;
  while (ofA[at] && ofA[at].box === ofB[at]?.box) at++;
  if (!ofA[at] && !ofB[at]) return undefined;
  const [zOfA, zOfB] = [ofA[at]?.z ?? -0.5, ofB[at]?.z ?? -0.5];
  return zOfA === zOfB ? comesAfter(ofA[at].box, ofB[at].box) : zOfA > zOfB;
}

/** @param {Styled} box */
const takesPointer = (box) => isRendered(box) && box.get('visibility') === 'visible' && box.get('pointer-events') !== 'none' && !isInert(box.element);

/** Whether a positioned box fills the one that it is placed in. @param {Styled} box */
function fillsItsBlock(box) {
  const fills = (/** @type {Axis} */ axis) => {
    const [start, end] = sidesOf(axis).map((side) => box.length(side));
    return start === 0 && (/^100(%|[dsl]?v[wh])$/.test(box.get(axis)) || (end === 0 && /^(auto)?$/.test(box.get(axis)) && !REPLACED.test(box.tag))) && !/\d/.test(box.get(`max-${axis}`));
  };
  return fills('width') && fills('height') && !isTransformed(box) && !/\(/.test(box.get('clip-path') + box.get('clip')) && !SIDES.some((side) => marginOf(box, side));
}

/** The boxes whose `overflow` applies to this one. @param {Styled} box @returns {Styled[]} */
function enclosuresOf(box) {
  const outer = box.isOutOfFlow ? containingBlock(box) : box.container;
  return outer ? [outer, ...enclosuresOf(outer)] : [];
}

/** @param {Styled} target */
function wholeCoverOf(target) {
  return styledWith('position', /fixed|absolute/).find((cover) => {
    if (cover.length('top') !== 0 || !cover.isOutOfFlow || !fillsItsBlock(cover) || !takesPointer(cover)) return false;
    if (cover.line.includes(styledOf(controlAround(target.element))) || target.line.includes(cover)) return false;
    const block = containingBlock(cover);
    // What is itself positioned may lie outside the box that the cover fills.
    const between = block ? target.line.slice(0, target.line.indexOf(block) + 1) : [];
    if (block ? !between.length || between.slice(0, -1).some((box) => box.isOutOfFlow) : cover.get('position') !== 'fixed') return false;
    return hasBoxArea(cover) && paintsAbove(cover, target) && (!block || guess(`${tagOf(cover.element)} fills the box around it`, true));
  });
}

/** @param {Styled} box */
function isPutAway(box) {
  if (!box.isOutOfFlow) return false;
  if (box.length('left') < -2000 || box.length('top') < -2000) return true;
  const slid = box.get('position') === 'fixed' && (isTransformed(box) || SIDES.some((side) => box.length(side, 1) < 0)) && sketchOf(box.element);
  return Boolean(slid && (slid.left >= innerWidth || slid.top >= innerHeight || slid.left + slid.width <= 0 || slid.top + slid.height <= 0));
}

/** The element that a pointer at this one meets: itself, or the control around one that lets it through. @param {Element} element */
function pointerTarget(element) {
  const { line } = styledOf(element);
  return line.slice(0, line.indexOf(styledOf(controlAround(element))) + 1).find((box) => box.get('pointer-events') !== 'none');
}

/** @param {Element} element @returns {Blocked | undefined} */
function blockerOf(element) {
  const modal = topModal();
  if (modal && !holds(modal, element)) return { blocker: `it is behind the modal ${tagOf(modal)}`, cover: modal };
  if (isInert(element)) return { blocker: 'it is inert' };
  const target = pointerTarget(element);
  if (!target) {
    if (element.firstElementChild && renderedTree(element).some((inner) => takesPointer(styledOf(inner)))) guess('which part of it lies under the pointer', true);
    return { blocker: 'it has pointer-events: none' };
  }
  const shut = enclosuresOf(target).find((box) => clipsContent(box) && box.parent?.parent && box.get('display') !== 'inline' && !(spans(box, 'height') && spans(box, 'width')));
  if (shut) return { blocker: `it is clipped by ${tagOf(shut.element)}`, cover: shut.element };
  if (target.line.some(isPutAway)) return guess('where a positioned box lies', { blocker: 'it lies outside the viewport' });
  const cover = wholeCoverOf(target)?.element;
  return cover && { blocker: `it is covered by ${tagOf(cover)}`, cover };
}
