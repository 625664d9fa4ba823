// Actionability: an element is tapped only when it is enabled, at rest and under the pointer.

/** @typedef {{ blocker: string, cover?: Element }} Blocked */

/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];

/** The innermost element at a point of a document's viewport. @param {Document} root @param {Point} point */
function deepElementAt(root, point) {
  let hit = engine.elementAt(root, point);
  while (hit?.shadowRoot) {
    const inner = engine.elementAt(hit.shadowRoot, point);
    if (!inner || inner === hit || !holds(hit, inner)) break;
    hit = inner;
  }
  return hit;
}

/** Where to point in the element's own viewport, if any of it is there. @param {Element} element @param {Offset} [offset] */
function pointIn(element, offset) {
  const { innerWidth, innerHeight } = windowOf(element);
  if (offset) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const x = left + Math.min(offset.percent ? (width * offset.x) / 100 : offset.x, width - 1);
    const y = top + Math.min(offset.percent ? (height * offset.y) / 100 : offset.y, height - 1);
    return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? { x, y } : undefined;
  }
  const rects = [...element.getClientRects()];
  // The middle of a wrapped link's whole box may lie between its lines.
  for (const rect of rects.length ? rects : [boxOf(element)]) {
    const [left, right] = [Math.max(rect.left, 0), Math.min(rect.right, innerWidth)];
    const [top, bottom] = [Math.max(rect.top, 0), Math.min(rect.bottom, innerHeight)];
    if (right > left && (right - left) * (bottom - top) > 0.99) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  return undefined;
}

/** Checks that a point reaches the element, and moves it out through the frames around. @param {Element} element @param {Point} point @returns {Point | Blocked} */
function reach(element, point) {
  const hit = deepElementAt(element.ownerDocument, point);
  if (!hit) return { blocker: 'it lies outside the viewport' };
  const control = controlAround(element);
  // Text in a slot is hit as its host, since the slot has no box.
  const slotted = hit.shadowRoot && holds(hit, control) && control.querySelector('slot') && hit.textContent?.trim();
  if (!holds(control, hit) && !slotted) {
    if (element.closest('[inert]')) return { blocker: 'it is inert' };
    if (engineOf(element).style(element, 'pointer-events') === 'none') return { blocker: 'it has pointer-events: none' };
    if (holds(hit, element)) return { blocker: `it is clipped or covered by ${tagOf(hit)}`, cover: hit };
    const text = readableText(hit, { limit: 60 });
    return { blocker: `it is covered by ${tagOf(hit)}${text ? ` ${quote(text, 60)}` : ''}`, cover: hit };
  }
  const frame = frameOf(element);
  return frame ? reachThrough(frame, point) : point;
}

/** @param {Element} frame @param {Point} inner @returns {Point | Blocked} */
const reachThrough = (frame, inner) => reach(frame, outOfFrame(frame, inner));

/** Scrolls, if it must, until `attempt` finds the element reachable. @param {Element} element @param {() => Point | Blocked} attempt */
async function scrollUntilReached(element, attempt) {
  let outcome = attempt();
  for (const block of ALIGNMENTS) {
    if (!('blocker' in outcome)) break;
    const before = boxOf(element);
    // On Servo an option has no box of its own to scroll to.
    for (const one of [listBoxOf(element), element]) one?.scrollIntoView({ block, inline: 'center', behavior: 'instant' });
    const after = boxOf(element);
    if (before.top === after.top && before.left === after.left) continue;
    noteAction();
    await settle('brief', 100);
    outcome = element.isConnected ? attempt() : { blocker: 'it left the page' };
  }
  return outcome;
}

/** @param {Element} element */
async function isAtRest(element) {
  const line = lineage(element);
  const scripts = [...new Set(line.map((outer) => windowOf(outer).__airstep))];
  if (!scripts.some((script) => script?.isMoving())) return true;
  const entering = (/** @type {RunningAnimation} */ { target, left }) => left <= 1000 && line.includes(target) && target !== element;
  if (now() - lastInput < 1000 && scripts.some((script) => script?.engine.animations().some((one) => entering(one) && movesBoxes(one)))) {
    return false;
  }
  const before = stringify(boxOf(element));
  await sleep(16);
  await engine.nextFrame();
  return before === stringify(boxOf(element));
}

/** A colour that fades under the pointer is no reason to wait. @param {RunningAnimation} animation */
const movesBoxes = ({ property }) => !/color|shadow|background|outline|fill|stroke|filter/.test(property);

/**
 * Finds the point at which to tap or hover.
 * @param {Element} element @param {{ offset?: Offset, viaLabel?: boolean }} options @returns {Promise<(Point & { receiver: Element }) | Blocked>}
 */
async function aim(element, { offset, viaLabel }) {
  const withoutLayout = engineOf(element).aimWithoutLayout;
  if (!withoutLayout && !(await isAtRest(element))) return { blocker: 'it is still moving' };
  /** @param {Element} receiver */
  const aimAt = async (receiver) => {
    const outcome = await (withoutLayout?.(receiver) ??
      scrollUntilReached(receiver, () => {
        const point = pointIn(receiver, offset);
        return point ? reach(receiver, point) : { blocker: 'it lies outside the viewport' };
      }));
    return 'blocker' in outcome ? outcome : { ...outcome, receiver };
  };
  const direct = await aimAt(element);
  // A styled checkbox often lies under its own label, and the label is what a person taps.
  const label = matchedLabels.get(element) ?? (viaLabel && isField(element) ? element.labels?.[0] : undefined);
  if (!('blocker' in direct) || !label || !isShown(label) || (isTextField(element) && !label.contains(direct.cover ?? null))) return direct;
  const byLabel = await aimAt(label);
  return 'blocker' in byLabel ? direct : byLabel;
}

/** The element that the coming tap is meant for, and what took the tap instead. @type {{ receiver: Element, thief?: string, release: () => void } | undefined} */
let tap;

const tappedElement = () => tap?.receiver;

const TAP_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'dblclick'];

/** The page may change between aiming and tapping. A tap that lands elsewhere is held back from the page. @param {Element} receiver */
function guardTap(receiver) {
  tap?.release();
  const view = windowOf(receiver);
  const control = controlAround(receiver);
  let pressed = false;
  /** @param {Event} event */
  const listener = (event) => {
    // Only the press is judged: a page may move what is pressed, and a person then misses too.
    if (tap && !pressed) {
      pressed = true;
      const [first] = event.composedPath();
      const landed = event.composedPath().includes(control) || (isElement(first) && first.shadowRoot && holds(first, control));
      if (!landed) tap.thief = isElement(first) ? tagOf(first) : 'the page';
    }
    if (!tap?.thief) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of TAP_EVENTS) view.addEventListener(type, listener, true);
  tap = { receiver, release: () => TAP_EVENTS.forEach((type) => view.removeEventListener(type, listener, true)) };
}

/** Ends an action: lets the page take it in, and says what took a tap that missed. */
commands.acted = async () => {
  const thief = tap?.thief;
  tap?.release();
  tap = undefined;
  noteAction();
  await settle('brief', 100);
  return { thief, resting: isSettled('act') };
};

/** The position of this frame among its parent's, for a parent that cannot see inside it. */
function ownFrameIndex() {
  for (let index = 0; index < parent.length; index++) if (parent[index] === window) return index;
  return -1;
}

/** @param {number} index */
function frameAt(index) {
  const frame = queryAll('iframe, frame').find((one) => /** @type {HTMLIFrameElement} */ (one).contentWindow === window[index]);
  if (!frame) throw new Undecided('the element is in a frame of another origin inside a shadow root, which cannot be located');
  return frame;
}

commands.frameIndex = () => ({ index: ownFrameIndex(), foreign: window !== parent && !frameElement });

commands.frameShown = (/** @type {{ index: number }} */ { index }) => isShown(frameAt(index));

/** Carries a point from a child frame into this one. */
commands.throughFrame = async (/** @type {{ index: number, point: Point }} */ { index, point }) => {
  const frame = frameAt(index);
  const outcome = await (engine.aimWithoutLayout?.(frame) ?? scrollUntilReached(frame, () => reachThrough(frame, point)));
  if ('blocker' in outcome) return { blocker: `its frame cannot be reached: ${outcome.blocker}` };
  return { point: outcome, doubt: engine.doubt(frame, 'reach', { failing: false }) };
};
