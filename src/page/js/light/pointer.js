// The mouse. Lightpanda sends the button's events where its invented geometry finds the element; this sends the rest.

const { getBoundingClientRect: inventedRect } = Element.prototype;
const { elementFromPoint: inventedHit } = Document.prototype;

/** The element that was last aimed at, and all that held it then. @type {Element[]} */
let aimedLine = [];
/** The press that has yet to be released. `real` says that Lightpanda sent it. @type {{ target: Element, real: boolean, count: number } | undefined} */
let press;
/** What Lightpanda is about to send a press or release to. @type {{ target: Element, count: number, down: boolean } | undefined} */
let handover;

/** @param {Element} element @returns {Point} */
function inventedCentre(element) {
  const { left, top, width, height } = inventedRect.call(element);
  return { x: left + width / 2, y: top + height / 2 };
}

/** Sends an event in the user's name, and says whether its default may go ahead. @param {Element} target @param {Event} event */
function dispatchAsUser(target, event) {
  userEvents.add(event);
  const allowed = target.dispatchEvent(event);
  runDefault(event);
  refreshStyles();
  return allowed;
}

/** @param {Element} target @param {string} type @param {Point} point @param {PointerEventInit} init */
function dispatchMouse(target, type, { x, y }, init = {}) {
  const spreads = !/enter|leave/.test(type);
  const Kind = /^(pointer|click)/.test(type) ? PointerEvent : MouseEvent;
  const common = { bubbles: spreads, cancelable: spreads, composed: spreads, view: window, clientX: x, clientY: y, screenX: x, screenY: y };
  return dispatchAsUser(target, new Kind(type, { ...common, pointerId: 1, pointerType: 'mouse', isPrimary: true, width: 1, height: 1, ...init }));
}

/** Lightpanda's own moves set no `:hover` and leave out half of the events. @param {Element} target */
function movePointer(target) {
  const point = inventedCentre(target);
  const before = hoverLine.filter((element) => element.isConnected);
  const after = lineage(target);
  hoverLine = after;
  for (const kind of before[0] === target ? [] : ['pointer', 'mouse']) {
    if (before[0]) dispatchMouse(before[0], `${kind}out`, point, { relatedTarget: target });
    const listened = (/** @type {Element} */ element, /** @type {string} */ type) => listenedTypes.has(type) || element.hasAttribute(`on${type}`) || Reflect.get(element, `on${type}`);
    for (const left of before) if (!after.includes(left) && listened(left, `${kind}leave`)) dispatchMouse(left, `${kind}leave`, point, { relatedTarget: target });
    dispatchMouse(target, `${kind}over`, point, { relatedTarget: before[0] });
    for (const met of after.toReversed()) if (!before.includes(met) && listened(met, `${kind}enter`)) dispatchMouse(met, `${kind}enter`, point, { relatedTarget: before[0] });
  }
  for (const kind of ['pointer', 'mouse']) dispatchMouse(target, `${kind}move`, point);
  hoveredAt = mutationCount;
  checkMotionSoon();
}

/** @param {Element} target @param {number} count */
function pressButton(target, count) {
  const point = inventedCentre(target);
  press = { target, real: false, count };
  if (dispatchMouse(target, 'pointerdown', point, { buttons: 1, pressure: 0.5 })) dispatchMouse(target, 'mousedown', point, { buttons: 1, detail: count });
}

/** @param {Element} target @param {number} count @param {boolean} clicks */
function releaseButton(target, count, clicks) {
  const point = inventedCentre(target);
  press = undefined;
  const types = ['pointerup', 'mouseup', 'click', 'dblclick'].slice(0, clicks ? 2 + Math.min(count, 2) : 2);
  for (const type of types) dispatchMouse(target, type, point, { detail: count });
}

// A timer may shift the invented geometry between the handover and the event.
for (const type of ['pointerdown', 'pointerup', 'mouseup', 'click', 'dblclick']) {
  addEventListener(type, (event) => {
    if (!event.isTrusted || !handover) return;
    const { target, count } = handover;
    if (event.composedPath()[0] !== target) return type === 'pointerdown' || swallow(event);
    press = type === 'pointerdown' ? { target, real: true, count } : undefined;
    handover = undefined;
  }, true);
}

/** Makes up for a press or release that Lightpanda sent elsewhere. A tap that missed altogether is tried again by Rust. */
function finishHandover() {
  const missed = handover;
  handover = undefined;
  if (!missed || tap?.thief) return;
  if (missed.down) pressButton(missed.target, missed.count);
  else releaseButton(missed.target, missed.count, true);
}

/** Set under `auto`, to see whether the page moves the element between press and release. @type {((target: Element, down: boolean) => void) | undefined} */
let watchPress = undefined;

/** @typedef {{ type: string, buttons: number, clickCount: number }} MouseInput */

/** Works through the events, up to one that Lightpanda can send or that belongs to a frame. */
commands.pointer = async (/** @type {{ events: MouseInput[], real: boolean }} */ { events, real }) => {
  finishHandover();
  for (const [done, { type, buttons, clickCount: count }] of events.entries()) {
    const moves = type === 'mouseMoved';
    if (moves && buttons) throw new Undecided('dragging needs layout, which it lacks');
    refreshStyles();
    const changed = !moves && hoveredAt !== mutationCount;
    const target = aimedLine.find((element) => element.isConnected && (!changed || isShown(element)));
    if (!target || tap?.thief) break;
    if (target !== aimedLine[0]) noteGap('the element changed in the midst of a tap');
    if (moves) movePointer(target);
    if (is(target, 'iframe')) return { done, frame: placeOfFrame(target) };
    if (!moves && !target.closest('button:disabled, input:disabled')) {
      const down = type === 'mousePressed';
      watchPress?.(target, down);
      const clicks = down || (press?.target === target && !(changed && blockerOf(target)));
      const point = real && clicks && (down || press?.real) ? inventedCentre(target) : undefined;
      if (point && inventedHit.call(document, point.x, point.y) === target) {
        handover = { target, count, down };
        return { done, point };
      }
      if (down) pressButton(target, count);
      else releaseButton(target, count, clicks);
    }
    // The page's promises settle between a person's events.
    await undefined;
  }
  return { done: events.length };
};

const { acted: commonActed } = commands;
commands.acted = (args) => {
  finishHandover();
  return commonActed(args);
};

// Lightpanda would give the focus to what only its own idea of the styles shows.
defaultAction('mousedown', (event, target) => {
  if (!isFromUser(event)) return false;
  refreshStyles();
  const focusable = /** @type {HTMLElement | undefined} */ (lineage(target).find((outer) => isFocusable(outer) || outer.shadowRoot?.delegatesFocus));
  if (focusable) focusable.focus();
  else /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  if (focusable) placeCaretByTap(focusable);
  return true;
});
