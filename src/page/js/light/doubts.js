// Under `auto`: a step is undecided whenever something that needs layout could change its outcome.

/** A shift of no more than this cannot take a box from under the pointer. */
const SLIGHT = 4;
/** How far the sketch may be out, as a share of the distance from the top. */
const SKETCH_ERROR = 0.15;

/** @param {Styled} box */
const nameOfBox = (box) => tagOf(box.element) + (box.pseudo && `::${box.pseudo}`);

/** The style that takes a box from its place in the flow, if any. @param {Styled} box */
function displacementOf(box) {
  const position = box.get('position');
  /** @param {string} property @param {(length: number) => boolean} slight */
  const exceeds = (property, slight) => /\d/.test(box.get(property)) && !slight(box.length(property, 1000));
  if (position !== 'static' && (position !== 'relative' || SIDES.some((side) => exceeds(side, (length) => Math.abs(length) <= SLIGHT)))) return `position: ${position}`;
  // A row of a grid system reaches into its parent's padding, where nothing else is.
  const gutter = box.get('margin-left') === box.get('margin-right') && box.container?.get('display') === 'block' && !box.get('display').startsWith('inline');
  const margin = SIDES.find((side, at) => exceeds(`margin-${side}`, (length) => length >= (at % 2 && gutter ? -4 * SLIGHT : -SLIGHT)));
  if (margin) return `a negative margin-${margin}`;
  const other = ['offset-path', 'zoom'].find((property) => !/^(1|100%|none|normal|)$/.test(box.get(property)));
  if (other) return other;
  return isTransformed(box) && (isReshaped(box) || !translationOf(box, { width: 1000, height: 1000 }).every((shift) => Math.abs(shift) <= SLIGHT)) ? 'a transform' : undefined;
}

/** Whether a transform does more than move the box or nudge its size. @param {Styled} box */
function isReshaped(box) {
  const parts = [...splitCss(box.get('transform'), ' '), `scale(${box.get('scale') || 1})`, `rotate(${box.get('rotate') || 0})`];
  return !parts.every((part) => /^(none|translate.*|scale.?\((none|(1(\.0\d*)?|0?\.9\d*)[, ]*)+\)|(rotate|skew.?)\((0(deg)?|none)\))$/.test(part));
}

/** Whether the item is put in a cell of its own choice. @param {Styled} box */
const isPlacedInGrid = (box) =>
  Boolean(box.container?.get('display').includes('grid')) &&
  ['grid-area', 'grid-row', 'grid-row-start', 'grid-column', 'grid-column-start'].some((property) => !/^(auto|span \d+|1 ?\/ ?-1|)$/.test(box.get(property)));

/** Whether the content may be larger than the size that the box is held to. @param {Styled} box */
function mayOverflow(box) {
  if (box.pseudo || REPLACED.test(box.tag) || /^(inline$|table-row)/.test(box.get('display'))) return false;
  // A table grows with its content, unless told not to.
  if (box.get('display').startsWith('table') && !box.line.some((outer) => outer.get('table-layout') === 'fixed')) return false;
  const sketched = sketchOf(box.element);
  if (!sketched) return false;
  const tracked = /\dpx|(^|\s)0/.test(box.container?.get('grid-template-rows') ?? '') || /\d/.test(box.container?.get('grid-auto-rows') ?? '');
  const shrinks = box.container?.get('flex-direction').startsWith('column') && box.length('min-height') === 0 && !clipsContent(box);
  const nested = Boolean(box.element.firstElementChild);
  if (tracked || shrinks || box.length('line-height') === 0 || (nested && /\d/.test(box.get('-webkit-line-clamp') + box.get('line-clamp')))) return true;
  return sketched.spill > 2 * SLIGHT || (nested && sketched.content > sketched.height + SLIGHT);
}

/** Whether the sketch leaves no doubt that the element starts on the first screen. @param {Element} element */
function isOnFirstScreen(element) {
  const sketched = sketchOf(element, true);
  const scrolled = enclosuresOf(styledOf(element)).some((box) => clipsContent(box) && mayOverflow(box));
  return Boolean(sketched && !scrolled && sketched.top >= 0 && sketched.left >= 0 && sketched.left < innerWidth && sketched.top * (1 + SKETCH_ERROR) + 30 < innerHeight);
}

function mayHaveScrolled() {
  if (!scrolling.scripted && !visitedElements.size && !location.hash) return false;
  const [fits, unsure] = withMisgiving(() => {
    const pageFits = (sketchOf(document.documentElement, true)?.content ?? 0) * (1 + SKETCH_ERROR) < innerHeight;
    if (scrolling.scripted || document.querySelector(':target')) return pageFits && !styledWith('overflow-y', /auto|scroll|hidden/).some(mayOverflow);
    return [...visitedElements].every((element) => (sketchOf(element) ? isOnFirstScreen(element) : pageFits));
  });
  return !fits || Boolean(unsure);
}

/** Why a box around the target may put it out of reach. @param {Styled} box @param {Styled} target */
function doubtAboutHolder(box, target) {
  const clip = ['clip-path', 'clip'].find((property) => box.get(property).includes('('));
  if (clip) return `${nameOfBox(box)} has a ${clip}`;
  if (box.get('interactivity') === 'inert') return `${nameOfBox(box)} has interactivity: inert`;
  if (box.length('z-index') < 0) return `${nameOfBox(box)} has a negative z-index`;
  if (box !== target && Math.abs(box.length('text-indent', 1000)) > 100) return `${nameOfBox(box)} has a large text-indent`;
  const overflow = box.get('overflow-x') + box.get('overflow-y');
  const whole = !box.parent?.parent && !overflow.includes('clip');
  if (box !== target && !whole && mayOverflow(box) && !(/^(auto|scroll|visible)+$/.test(overflow) && clipsContent(box) && (sketchOf(box.element)?.height ?? 0) > 20)) {
    return `the content of ${nameOfBox(box)} may overflow it`;
  }
  if (isMoving() && /margin|padding|left|top|transform/.test(box.element.getAttribute('style') ?? '')) return `a script may be moving ${nameOfBox(box)}`;
  const displacement = displacementOf(box);
  if (!displacement || displacement === 'position: sticky') return undefined;
  // A positioned box paints over the flow, so it is within reach if it is on the screen and nothing clips it.
  const [own, inner] = [sketchOf(box.element, true), sketchOf(target.element)];
  if (window === top && box.isOutOfFlow && own && inner && !isReshaped(box) && !isMoving() && !enclosuresOf(box).some((outer) => outer.parent?.parent && clipsContent(outer))) {
    const [x, y] = [inner.left + inner.width / 2, inner.top + inner.height / 2];
    const error = box === target ? 0 : own.content * SKETCH_ERROR;
    const known = SIDES.every((side) => !/[\d(]/.test(box.get(side)) || box.length(side, 100) >= 0);
    if (known && x > 0 && x < innerWidth && y > 0 && own.top >= 0 && own.top + own.content + error <= innerHeight) return undefined;
  }
  return `${nameOfBox(box)} has ${displacement}`;
}

/** The innermost box, of the target and those around it, that has left the flow. @param {Styled} target @returns {Styled | undefined} */
function strayedHolderOf(target) {
  if (!styleMemos.has(target)) styleMemos.set(target, target.line.find((box) => displacementOf(box) || box.get('float') !== 'none'));
  return styleMemos.get(target);
}

/** Whether a displaced box is kept to a part of the page where the target is not. @param {Styled} box @param {Styled} target */
function staysClear(box, target) {
  if (box.length('width') <= 2 && box.length('height') <= 2 && clipsContent(box)) return true;
  if (strayedHolderOf(target)) return false;
  const apart = (/** @type {Styled} */ outer) => !target.line.includes(outer);
  if (enclosuresOf(box).some((outer) => apart(outer) && clipsContent(outer))) return true;
  const block = box.get('position') === 'absolute' ? containingBlock(box) : undefined;
  const [own, room] = block && apart(block) && !isTransformed(box) ? [sketchOf(box.pseudo ? box : box.element), sketchOf(block.element)] : [];
  const inset = SIDES.every((side) => !/[\d(]/.test(box.get(side)) || (box.length(side) >= 0 && marginOf(box, side) >= 0));
  if (own && room && inset && own.left >= room.left && own.top >= room.top && own.left + own.width <= room.left + room.width && own.top + Math.max(own.height, own.content) <= room.top + room.height) return true;
  // A step scrolls its target to the middle of the screen, past a low bar that sticks to the top.
  const bar = box.get('position') === 'sticky' && box.length('top') === 0 && !enclosuresOf(box).some((outer) => outer.parent?.parent && clipsContent(outer));
  return bar && (sketchOf(box.element)?.height ?? Infinity) < innerHeight / 4;
}

/** What lets a box that does not hold the target come to lie over it. @param {Styled} box @param {Styled} target */
function overlapOf(box, target) {
  const displacement = displacementOf(box);
  if (displacement) return displacement;
  const inFlow = !/flex|grid/.test(box.container?.get('display') ?? '');
  if (inFlow && box.get('float') !== 'none' && !target.get('display').startsWith('inline') && target.get('float') === 'none') return 'float';
  if (box.get('display') === 'inline' && edgesOf(box, 'height') > 2 * box.length('font-size')) return 'padding that overlaps other lines';
  if (!clipsContent(box) && mayOverflow(box)) return 'content that may overflow it';
  if (sharesCell(box, target)) return 'a grid cell that it may share';
  // A box in its own place still covers a target that has left its own.
  const strayed = strayedHolderOf(target);
  return strayed && !box.line.includes(strayed) && paintsAbove(box, target) ? 'a higher layer' : undefined;
}

/** Why this box, or one in it, may lie over the target. @param {Styled} box @param {Styled} target @param {Styled} control @returns {string | undefined} */
function doubtAboutCover(box, target, control) {
  if (box === control) return undefined;
  const cause = target.line.includes(box) ? undefined : overlapOf(box, target);
  if (cause && !staysClear(box, target)) {
    const parts = box.pseudo ? [box] : renderedTree(box.element).map(styledOf);
    const covering = parts.some((part) => takesPointer(part) && !part.line.includes(control) && paintsAbove(part, target) !== false && hasBoxArea(part));
    if (covering) return `${nameOfBox(box)} has ${cause}, and may cover it`;
  }
  for (const child of REPLACED.test(box.tag) ? [] : contentOf(box)) {
    const doubt = typeof child !== 'string' && doubtAboutCover(child, target, control);
    if (doubt) return doubt;
  }
  return undefined;
}

/** @param {Styled} item @param {Styled} target */
function sharesCell(item, target) {
  // The grid itself puts no item on another.
  const pinned = (/** @type {Styled} */ box) => ['row', 'column'].every((axis) => !/^(auto|span \d+|)$/.test(box.get('grid-area') || box.get(`grid-${axis}`) || box.get(`grid-${axis}-start`)));
  const other = item.container?.get('display').includes('grid') && pinned(item) ? target.line.find((box) => box.container === item.container) : undefined;
  const named = (/** @type {Styled} */ box) => /^[a-z][\w-]*$/.test(box.get('grid-area'));
  return Boolean(other && pinned(other) && !(named(item) && named(other) && item.get('grid-area') !== other.get('grid-area')));
}

/** @param {Element} element */
function doubtAboutReach(element) {
  const target = pointerTarget(element);
  if (!target) return undefined;
  const control = styledOf(controlAround(element));
  pressedAt = sketchOf(target.element);
  if (misgiving) return misgiving;
  if (asked.offset || is(element, 'canvas') || element.matches('input[type=range i], input[type=image i], img[usemap]')) return 'where in the element the pointer lands';
  const answers = (/** @type {Element} */ inner) => inner.matches(`${FOCUSABLE}, label, [onclick]`) || tapListeners.has(inner);
  const part = renderedTree(element).slice(1).find((inner) => answers(inner) && inner !== /** @type {HTMLLabelElement} */ (element).control && takesPointer(styledOf(inner)));
  if (part && !is(element, 'select')) return `whether ${tagOf(part)} lies at the middle of ${tagOf(element)}`;
  for (const box of target.line) {
    const doubt = doubtAboutHolder(box, target);
    if (doubt) return doubt;
    if (topLayer.some((layer) => layer === box.element)) break;
  }
  return doubtAboutCover(styledOf(document.documentElement), target, control);
}

/** The pointer's arrival may itself hide the element or bring up a cover. @param {Element} element */
function doubtOnceHovered(element) {
  if (!hasShadowRoots() && !rulesOf(document).rules.some(({ compiled }) => compiled?.some(({ stateful }) => stateful))) return undefined;
  const [before, at] = [hoverLine, hoveredAt];
  [hoverLine, hoveredAt] = [lineage(element), mutationCount];
  forgetStyles();
  const doubt = !isShown(element) || blockerOf(element) ? 'a :hover rule moves it out of reach' : (doubtAboutReach(element) ?? misgiving);
  [hoverLine, hoveredAt] = [before, at];
  forgetStyles();
  return doubt;
}

/** Whether two elements surely lie one under the other, or side by side. @param {Styled} a @param {Styled} b @param {boolean} across */
function areSurelyApart(a, b, across) {
  const [ofA, ofB] = branchesOf(a, b);
  const parent = ofA?.container;
  if (!ofA || !ofB || !parent || parent.get('display').includes('grid') || /\d/.test(parent.get('columns') + parent.get('column-count'))) return false;
  if (parent.get('flex-wrap').startsWith('wrap') || isRowLayout(parent) !== across) return false;
  return across || [ofA, ofB].some((box) => !box.get('display').startsWith('inline'));
}

/** Why the order of the elements that the selector compared may differ from the sketch's. */
function doubtAboutOrder() {
  const boxes = [.../** @type {Set<Element>} */ (styleMemos.get(asked) ?? new Set())].map(styledOf);
  if (placed.some((element) => element.ownerDocument !== placed[0].ownerDocument)) return 'the order of elements in different frames';
  if (boxes.length < 2) return undefined;
  boxes.sort((a, b) => (comesAfter(a, b) ? 1 : -1));
  const shared = new Set(boxes[0].line.filter((outer) => boxes.every((box) => box.line.includes(outer))));
  for (const box of new Set(boxes.flatMap((one) => one.line))) {
    const moved = shared.has(box) ? isReshaped(box) || box.get('writing-mode').startsWith('vertical') : displacementOf(box) || box.get('float') !== 'none' || isPlacedInGrid(box) || mayOverflow(box);
    if (moved) return `where ${nameOfBox(box)} lies`;
  }
  const [across, down] = [asksFor(/^(leftOf|rightOf)$/), asksFor(/^(above|below)$/)];
  const sure = boxes.slice(1).every((box, at) => {
    if (across || down) return across !== down && areSurelyApart(boxes[at], box, across);
    const [before, after] = [sketchOf(boxes[at].element), sketchOf(box.element)];
    const inColumns = box.line.some((outer) => /\d|column/.test(outer.get('columns') + outer.get('column-count') + outer.get('grid-auto-flow')));
    return areSurelyApart(boxes[at], box, false) || (before && after && !inColumns && (Math.round(before.top - after.top) || before.left - after.left) < 0);
  });
  return sure ? undefined : 'where the elements lie in relation to each other';
}

/** @param {Element} element */
function doubtAboutPlace(element) {
  if (!isRendered(styledOf(element))) return undefined;
  if (!styleMemos.has(doubtAboutOrder)) styleMemos.set(doubtAboutOrder, doubtAboutOrder());
  if (styleMemos.get(doubtAboutOrder) || !asked.query?.maestro) return styleMemos.get(doubtAboutOrder);
  const moved = styledOf(element).line.some((box) => displacementOf(box) && doubtAboutHolder(box, styledOf(element)));
  return moved || window !== top || !isOnFirstScreen(element) || mayHaveScrolled() ? `whether ${tagOf(element)} lies in the viewport` : undefined;
}

/** Styles change at once here, and in Chromium over the time of their transition. @param {Element} element */
function doubtAboutTransitions(element) {
  const lasting = (/** @type {{ name: string, total: number }} */ { name, total }) => total > BRIEF_MOTION && !/color|shadow|background|opacity/.test(name);
  const box = styledOf(element).line.find((outer) => motionsOf(outer, 'transition').some(lasting));
  return box && `${nameOfBox(box)} has a long transition`;
}

/** An uncaught error may come of something that Lightpanda lacks, unless it is the app's own, or a request's. @param {string} error */
const mayBeEnginesError = (error) => /support|implement/i.test(error) || !/^(Error: |TypeError: fetch error|SyntaxError: .*JSON)/.test(error);

/** What bears on any step. */
function doubtAboutScripts() {
  const error = pageErrors.find(mayBeEnginesError);
  if (error) noteGap(`a script failed, perhaps for something that it lacks (${error})`);
  return pageGap ?? markupGap() ?? (scrolling.watched && mayHaveScrolled() ? 'the page follows its scroll position' : undefined);
}

const doubtWhenNamed = engine.doubt;
engine.mayDoubt = () => true;
engine.doubt = (element, aspect, outcome) => {
  const { failing } = outcome;
  /** @type {Record<Aspect, () => string | undefined>} */
  const doubts = {
    keys: () => doubtWhenNamed(element, aspect, outcome),
    shown: () => doubtAboutTransitions(element),
    place: () => doubtAboutPlace(element),
    page: () => (failing && motionWatched && styledWith('transition-duration', /[1-9]/).length ? 'the page waits for the end of a transition' : undefined),
    reach() {
      visitedElements.add(element);
      return blockerOf(element) ? undefined : (doubtAboutReach(element) ?? misgiving ?? doubtOnceHovered(element));
    },
  };
  const found = misgiving;
  const frame = aspect === 'page' || aspect === 'keys' ? null : friendlyFrame();
  const inFrames = () => frameScripts().slice(1).map((script) => script.engine.doubt(document.documentElement, 'keys', outcome)).find(Boolean);
  return (
    doubtAboutScripts() ??
    (aspect !== 'keys' && asksFor(/^(width|height|traits)$/) ? 'the size of an element' : undefined) ??
    found ??
    doubts[aspect]() ??
    misgiving ??
    (frame ? engineOf(frame).doubt(frame, aspect, outcome) : window === top ? inFrames() : undefined)
  );
};

/** Where the element of the coming tap lay. @type {Sketched | undefined} */
let pressedAt;
let pressedMutations = -1;
watchPress = (target, down) => {
  if (down) pressedMutations = mutationCount;
  const after = down || pressedMutations === mutationCount ? undefined : sketchOf(target);
  const shifted = after && pressedAt && (Math.abs(after.top - pressedAt.top) > after.height / 4 || Math.abs(after.left - pressedAt.left) > after.width / 4);
  if (shifted) noteGap('the page moves the element between press and release');
};

// What the page does in answer to this action may rest on a gap, and the next step may never look at this document.
const { acted: lightActed } = commands;
commands.acted = async (args) => {
  const outcome = await lightActed(args);
  const doubt = doubtAboutScripts();
  if (doubt) throw new Undecided(doubt);
  return outcome;
};
