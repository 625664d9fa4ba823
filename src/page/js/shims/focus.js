// The order of Tab, and what `inert` and modal dialogs keep the focus from.

const FOCUSABLE = 'a[href], area[href], button, input:not([type=hidden i]), select, textarea, iframe, summary, [tabindex], [contenteditable]:not([contenteditable=false]), audio[controls], video[controls]';

/** Open modal dialogs and popovers, the topmost last. @type {HTMLElement[]} */
let topLayer = [];

const topModal = () => topLayer.findLast((layer) => is(layer, 'dialog') && layer.open && layer.isConnected);

/** @param {Element} element */
function isInert(element) {
  const modal = topModal();
  const line = lineage(element);
  const within = modal ? line.slice(0, line.indexOf(modal) + 1) : line;
  return !within.length || within.some((outer) => outer.hasAttribute('inert'));
}

/** @param {Element} element */
function isFocusable(element) {
  if (!element.matches(FOCUSABLE) || element.matches(':disabled') || isInert(element)) return false;
  return engine.style(element, 'visibility') === 'visible' && (isShown(element) || element.getClientRects().length > 0);
}

supply(HTMLElement.prototype, {
  get inert() {
    return this.hasAttribute('inert');
  },
  set inert(value) {
    this.toggleAttribute('inert', Boolean(value));
  },
});

const nativeFocus = HTMLElement.prototype.focus;
HTMLElement.prototype.focus = function focus(options) {
  if (!this.isConnected || !isInert(this)) nativeFocus.call(this, options);
};

/** The rendered tree in order. @param {Element} element @returns {Element[]} */
const renderedTree = (element) => [element, ...childrenOf(element).filter(isElement).flatMap(renderedTree)];

/** Tab stops once in a radio group: at its checked button, if it has one. @param {Element} element @param {Element} from */
function isTabStop(element, from) {
  if (!element.matches(FOCUSABLE) || Number(element.getAttribute('tabindex')) < 0 || !isFocusable(element)) return false;
  if (element.shadowRoot?.delegatesFocus) return false;
  if (!is(element, 'input') || element.type !== 'radio') return true;
  const group = radioGroup(element);
  return !group.some((one) => one === from) && (element.checked || !group.some((one) => one.checked));
}

/** Where the user last clicked, which is where Tab starts when nothing has the focus. @type {Element | undefined} */
let lastPressed;
defaultAction('mousedown', (_, target) => void (lastPressed = target));

defaultAction('keydown', (event, target) => {
  if (event.key !== 'Tab' || !isPlainKey(event)) return false;
  const focused = focusedElement() ?? target;
  const from = focused === document.body && lastPressed?.isConnected ? lastPressed : focused;
  const rank = (/** @type {Element} */ element) => (Number(element.getAttribute('tabindex')) > 0 ? Number(element.getAttribute('tabindex')) : 1e6);
  const order = renderedTree(document.documentElement).sort((a, b) => rank(a) - rank(b));
  if (event.shiftKey) order.reverse();
  const next = order.slice(from === document.body ? 0 : order.indexOf(from) + 1).find((element) => isTabStop(element, from));
  // Only the engine can move the focus between frames.
  if (is(next, 'iframe') || (!next && window !== top)) return false;
  if (next) /** @type {HTMLElement} */ (next).focus();
  else /** @type {HTMLElement} */ (focused).blur();
  if (!next) lastPressed = undefined;
  if (is(next, 'input') && isTextField(next)) next.select();
  return true;
});

// In Chromium, selecting a field's text also gives it the focus.
for (const { prototype } of [HTMLInputElement, HTMLTextAreaElement]) {
  const { select } = prototype;
  prototype.select = function () {
    if (isTextField(this)) this.focus({ preventScroll: true });
    select.call(this);
  };
}
