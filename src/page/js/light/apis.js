// What pages ask of the DOM that Lightpanda lacks, or answers from its own thin idea of the styles.

/** The properties whose computed value needs no layout. */
const CASCADED = /^(--|(display|visibility|position|opacity|pointer-events|overflow-[xy]|z-index|float|direction|box-sizing|font-size|(transition|animation)-(property|name|duration|delay))$)/;

const nativeComputedStyle = getComputedStyle.bind(window);
window.getComputedStyle = (element, pseudo) => {
  const native = nativeComputedStyle(element, pseudo);
  /** @param {string} property */
  const read = (property) => {
    if (!CASCADED.test(property) || !element.isConnected) {
      noteGap(`the page reads the computed ${property} of an element`);
      return undefined;
    }
    const value = answerPage(() => (pseudo ? styledOf(element).generated(pseudo.replace(/:+/, '')) : styledOf(element)).get(property));
    return /-(duration|delay)$/.test(property) ? splitCss(value, ',').map((time) => `${(pixels(time) || 0) / 1000}s`).join(', ') : unmaskCss(value);
  };
  return new Proxy(native, {
    get(_, name) {
      const value = Reflect.get(native, name);
      if (name === 'getPropertyValue') return (/** @type {string} */ property) => read(property) ?? native.getPropertyValue(property);
      if (typeof value === 'function') return value.bind(native);
      return typeof name === 'string' && typeof value === 'string' ? (read(name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)) ?? value) : value;
    },
  });
};

/** Takes a guess that the page will act on as a gap. @template T @param {() => T} answer */
function answerPage(answer) {
  refreshStyles();
  const value = answer();
  if (misgiving) noteGap(misgiving);
  forgetStyles();
  return value;
}

/** Each list, with its last answer. @type {Map<MediaQueryList, boolean>} */
const watchedMedia = new Map();

window.matchMedia = (query) => {
  const list = /** @type {MediaQueryList} */ (new EventTarget());
  const { addEventListener: listen } = list;
  Object.defineProperty(list, 'matches', { get: () => answerPage(() => holdsMedia(String(query))) });
  watchedMedia.set(list, list.matches);
  return Object.assign(list, {
    media: String(query),
    onchange: null,
    addListener: (/** @type {any} */ listener) => listen.call(list, 'change', listener),
    removeListener: (/** @type {any} */ listener) => list.removeEventListener('change', listener),
  });
};

function announceMedia() {
  for (const [list, before] of watchedMedia) {
    if (list.matches === before) continue;
    watchedMedia.set(list, !before);
    const event = new MediaQueryListEvent('change', { matches: !before, media: list.media });
    list.dispatchEvent(event);
    list.onchange?.(event);
  }
}

CSS.supports = (/** @type {string} */ property, /** @type {string | undefined} */ value = undefined) =>
  answerPage(() => holdsCondition(`(${value === undefined ? property : `${property}: ${value}`})`.toLowerCase(), holdsSupportTerm));

const { checkVisibility: nativeVisibility } = Element.prototype;
Element.prototype.checkVisibility = function (options = {}) {
  const seen = () => !(options.visibilityProperty || options.checkVisibilityCSS) || styledOf(this).get('visibility') === 'visible';
  return answerPage(() => isRendered(styledOf(this)) && seen());
};

supply(Element.prototype, { setPointerCapture() {}, releasePointerCapture() {}, hasPointerCapture: () => false });
supply(Document.prototype, { getAnimations: () => [] });

Object.defineProperty(HTMLElement.prototype, 'isContentEditable', {
  configurable: true,
  get() {
    return /^(|true|plaintext-only)$/i.test(this.closest('[contenteditable]')?.getAttribute('contenteditable') ?? 'false');
  },
});

/** Lightpanda gives no focus to what its own idea of the styles hides. @param {HTMLElement} element @param {() => void} focus */
function focusDespiteStyles(element, focus) {
  focus();
  // Nor does it count a summary as focusable.
  if (is(element, 'summary') && !element.hasAttribute('tabindex')) {
    element.setAttribute('tabindex', '0');
    focusDespiteStyles(element, focus);
    return element.removeAttribute('tabindex');
  }
  const sheet = focusedElement() === element || nativeVisibility.call(element, { visibilityProperty: true }) ? undefined : document.styleSheets[0];
  if (!sheet) return;
  const rule = `*${':not(#\\ )'.repeat(4)} { display: block !important; visibility: visible !important }`;
  const at = nativeInsertRule.call(sheet, rule, sheet.cssRules.length);
  focus();
  nativeDeleteRule.call(sheet, at);
}

wrapMember(HTMLElement.prototype, 'focus', (native) => function (options) {
  const target = answerPage(() => (this.shadowRoot?.delegatesFocus ? renderedTree(this).slice(1) : [this]).find(canTakeFocus));
  if (target) focusDespiteStyles(target, () => native.call(target, options));
});

/** @param {Element} element */
const canTakeFocus = (element) => element.matches(FOCUSABLE) && isRendered(styledOf(element)) && styledOf(element).get('visibility') === 'visible' && !isInert(element);

/** @param {Element} scope @param {boolean} always */
function focusFirstIn(scope, always) {
  const wanted = answerPage(() => {
    const asked = [...scope.querySelectorAll('[autofocus]')].find(canTakeFocus);
    return asked ?? (always ? renderedTree(scope).slice(1).find((inner) => canTakeFocus(inner) && !inner.matches(':disabled, [tabindex^="-"]')) : undefined);
  });
  /** @type {HTMLElement | undefined} */ (wanted)?.focus();
  return wanted;
}

/** What had the focus before each open dialog. @type {WeakMap<Element, Element | null>} */
const focusBeforeDialog = new WeakMap();
for (const name of ['show', 'showModal']) {
  wrapMember(HTMLDialogElement.prototype, name, (native) => function () {
    const opens = !this.open;
    native.call(this);
    if (!opens) return;
    exposeStates();
    const before = /** @type {HTMLElement | null} */ (focusedElement());
    focusBeforeDialog.set(this, before);
    if (!focusFirstIn(this, true)) before?.blur();
  });
}
wrapMember(HTMLDialogElement.prototype, 'close', (native) => function (...args) {
  const before = /** @type {HTMLElement | null | undefined} */ (this.open ? focusBeforeDialog.get(this) : null);
  // The page hears of the closing at once, and must find itself free.
  leaveTopLayer(this);
  before?.focus();
  native.apply(this, args);
});

// A failed submit gives the focus to the first field at fault.
let checkingQuietly = false;
/** @type {Event[]} */
let complaints = [];
for (const { prototype } of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
  wrapMember(prototype, 'checkValidity', (native) => function () {
    checkingQuietly = true;
    const valid = native.call(this);
    checkingQuietly = false;
    return valid;
  });
}
addEventListener('invalid', (event) => {
  const field = /** @type {HTMLElement} */ (event.target);
  if (field.matches('[readonly]') || (is(field, 'input') && field.type === 'email' && /@[^.\s]+$/.test(field.value))) noteGap(`the validity of ${tagOf(field)}`);
  if (checkingQuietly) return;
  complaints.push(event);
  NativePromise.resolve().then(() => {
    if (complaints.find((one) => !one.defaultPrevented) === event) field.focus();
  });
  // Microtasks run between the complaints of one form.
  nativeSetTimeout(() => (complaints = []));
}, true);

// `<details>` announces its changes, and closes the others of its name.
new NativeMutationObserver((records) => {
  for (const details of new Set(records.map(({ target }) => target))) {
    if (!is(details, 'details')) continue;
    const others = details.open && details.name ? document.querySelectorAll('details') : [];
    for (const other of others) if (other !== details && other.name === details.name) other.open = false;
    const [oldState, newState] = details.open ? ['closed', 'open'] : ['open', 'closed'];
    details.dispatchEvent(new ToggleEvent('toggle', { oldState, newState }));
  }
}).observe(document, { subtree: true, attributeFilter: ['open'] });

// Lightpanda would dismiss these at once. Rust holds the request until a step answers.
for (const kind of ['alert', 'confirm', 'prompt']) {
  Reflect.set(window, kind, (message = '', preset = '') => {
    const asked = stringify({ kind, message: String(message), default: String(preset) });
    const answer = JSON.parse(requestNow('http://dialog.airstep.invalid/', asked)?.responseText ?? 'null');
    return kind === 'prompt' ? answer : kind === 'confirm' ? answer !== null : undefined;
  });
}

// Lightpanda makes a new `location` when the fragment changes, and leaves stale the one that a router has kept.
for (const name of ['href', 'hash', 'pathname', 'search']) {
  wrapMember(Location.prototype, name, (get) => () => get.call(location), 'get');
}

addEventListener('click', ({ target }) => void (is(target, 'input') && target.indeterminate && (target.indeterminate = false)), true);

// Lightpanda sends no word when a tab that a page opened closes itself.
wrapMember(window, 'close', (native) => () => {
  if (window.opener) nativeDebug('\u0001airstep closing');
  native.call(window);
});

for (const type of ['mouseenter', 'mouseleave']) {
  /** @type {WeakMap<Element, EventListener>} */
  const handlers = new WeakMap();
  supply(HTMLElement.prototype, {
    get [`on${type}`]() {
      return handlers.get(this) ?? null;
    },
    set [`on${type}`](/** @type {EventListener} */ handler) {
      if (!handlers.has(this)) this.addEventListener(type, (/** @type {Event} */ event) => handlers.get(this)?.call(this, event));
      handlers.set(this, handler);
    },
  });
}

/** The text of each element's handlers that have been given their scope. @type {WeakMap<Element, Record<string, string>>} */
const scopedHandlers = new WeakMap();

/** In an attribute such as `onclick`, a bare name may be a member of the element, its form or the document. @param {Event} event */
function scopeHandlers(event) {
  const name = `on${event.type}`;
  for (const element of event.composedPath()) {
    const source = isElement(element) ? element.getAttribute(name) : null;
    if (!source || !isElement(element) || scopedHandlers.get(element)?.[name] === source) continue;
    scopedHandlers.set(element, { ...scopedHandlers.get(element), [name]: source });
    const native = name in element && !/^onmouse(enter|leave)/.test(name);
    if (native && !String(Reflect.get(element, name)).includes(source)) continue;
    const handler = Function('event', `with (this.ownerDocument) with (this.form ?? {}) with (this) {\n${source}\n}`);
    if (name in element) Reflect.set(element, name, handler);
    else element.addEventListener(event.type, /** @type {EventListener} */ (handler));
  }
}
const HANDLED = 'click dblclick mousedown mouseup mouseover mouseout mouseenter mouseleave pointerdown pointerup keydown keypress keyup input change submit reset invalid focus blur focusin focusout close cancel toggle';
for (const type of HANDLED.split(' ')) addEventListener(type, scopeHandlers, true);

addEventListener('DOMContentLoaded', () => {
  if (document.querySelector('[autofocus]') && document.activeElement === document.body) focusFirstIn(document.documentElement, false);
  if (document.querySelector('[ontransitionend], [onanimationend]')) watchMotion(window);
}, true);
