// Servo's answers where they differ from Chromium's. The helper's patches supply `servoNative`.

/** @type {(operation: string, node: Node, argument?: string) => any} */
const servoNative = /** @type {any} */ (window).__servoNative ?? (() => undefined);

engine.hasArea = (element) => {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
};

engine.savesLinks = false;

engine.setState = (element, state, on) => servoNative(on ? 'setState' : 'clearState', element, state);

const chromiumNextFrame = engine.nextFrame;
engine.nextFrame = () => {
  syncFocusStates();
  const frame = chromiumNextFrame();
  servoNative('frame', document);
  return frame;
};

// A modal dialog's backdrop is not drawn, but it takes every click outside the dialog.
engine.elementAt = (root, { x, y }) => {
  const hit = root.elementFromPoint(x, y);
  const modal = (root.ownerDocument ?? root) === document ? topModal() : undefined;
  return hit && modal && !holds(modal, hit) && !holds(hit, modal) ? modal : hit;
};

/** Gives a pointer event to the element that Chromium would have hit. False if the page prevents its default. @param {Event} event @param {Element} target */
function redirect(event, target) {
  // Cancelling `pointerdown` would drop the mouse events after it.
  if (!event.type.startsWith('pointer')) event.preventDefault();
  event.stopImmediatePropagation();
  return target.dispatchEvent(new (event instanceof PointerEvent ? PointerEvent : MouseEvent)(event.type, event));
}

for (const type of TAP_EVENTS) {
  addEventListener(type, (event) => {
    const modal = topLayer.length && event.isTrusted ? topModal() : undefined;
    if (!modal || event.composedPath().includes(modal)) return;
    redirect(event, modal);
    if (type === 'click' && is(modal, 'dialog') && modal.closedBy === 'any') modal.requestClose();
  }, true);
}

/** @type {Element[]} */
let focusLine = [];
let lastInputWasKey = true;

/** Servo parses `:focus-within` and `:focus-visible`, but never sets them. @param {Element | null} [focused] */
function syncFocusStates(focused = focusedElement()) {
  const own = focused && focused !== document.body ? lineage(focused).filter((outer) => outer.ownerDocument === document) : [];
  if (own[0] === focusLine[0] && own.length === focusLine.length) return;
  for (const left of focusLine) if (!own.includes(left)) engine.setState(left, 'focus-within', false);
  for (const outer of own) engine.setState(outer, 'focus-within', true);
  if (focusLine[0]) engine.setState(focusLine[0], 'focus-visible', false);
  if (own[0] && (lastInputWasKey || isEditable(own[0]))) engine.setState(own[0], 'focus-visible', true);
  focusLine = own;
}

/** Servo tells a frame's ancestors late, and distant ones never, that the focus has moved into it. */
function claimFocus() {
  engine.focusedFrame = undefined;
  for (let frame = frameElement; frame; frame = windowOf(frame).frameElement) engineOf(frame).focusedFrame = frame;
}

addEventListener('keydown', () => (lastInputWasKey = true), true);
addEventListener('pointerdown', () => (lastInputWasKey = false), true);
addEventListener('pointerdown', claimFocus, true);
addEventListener('focus', (event) => {
  if (isElement(event.target) && !is(event.target, 'iframe')) claimFocus();
  syncFocusStates();
}, true);
// While the focus moves within a menu that `:focus-within` holds open, the menu must not close.
addEventListener('blur', (event) => event.relatedTarget || syncFocusStates(null), true);

/** Fields whose validity the user has met. @type {Set<Element>} */
const judgedFields = new Set();

/** @param {Event} event */
function syncUserValidity(event) {
  const [field] = event.composedPath();
  if (!isElement(field) || !isField(field)) return;
  if (field.type === 'number') {
    const outside = field.validity.rangeOverflow || field.validity.rangeUnderflow;
    engine.setState(field, 'out-of-range', outside);
    engine.setState(field, 'in-range', !outside && field.matches('[min], [max]'));
  }
  if (event.type !== 'input') judgedFields.add(field);
  if (!judgedFields.has(field)) return;
  engine.setState(field, 'user-valid', field.validity.valid);
  engine.setState(field, 'user-invalid', !field.validity.valid);
}
addEventListener('change', syncUserValidity, true);
addEventListener('input', syncUserValidity, true);
// A script's own `checkValidity` fires this too, but not in answer to the user.
addEventListener('invalid', (event) => now() - lastInput < 50 && syncUserValidity(event), true);
