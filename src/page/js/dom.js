// Walking the page as a user sees it: through open shadow roots and same-origin frames.

// Taken before the page's own scripts can replace them.
const nativeSetTimeout = setTimeout.bind(window);
const nativeClearTimeout = clearTimeout.bind(window);
const nativeRequestFrame = requestAnimationFrame.bind(window);
const NativePromise = Promise;
const NativeMutationObserver = MutationObserver;
const now = performance.now.bind(performance);

/** The engine cannot tell what Chromium would do. */
class Undecided extends Error {}

/** @param {number} ms @returns {Promise<void>} */
const sleep = (ms) => new NativePromise((resolve) => nativeSetTimeout(resolve, ms));

/**
 * `instanceof` fails across frames.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {Node | EventTarget | null | undefined} node @param {...T} tags
 * @returns {node is HTMLElementTagNameMap[T]}
 */
function is(node, ...tags) {
  return tags.includes(/** @type {any} */ (node)?.localName);
}

/** @param {Node | EventTarget | null | undefined} node @returns {node is Element} */
const isElement = (node) => /** @type {any} */ (node)?.nodeType === 1;

/** @param {Element} element @returns {element is Field} */
const isField = (element) => is(element, 'input', 'textarea', 'select');

/** Whether its options are on show, unlike a drop-down's. @param {HTMLSelectElement} select */
const isListBox = (select) => select.size > 1 || (select.multiple && select.size !== 1);

/** The list box that shows `element`, if it is an option of one. @param {Element} element */
function listBoxOf(element) {
  const select = is(element, 'option') ? element.closest('select') : null;
  return select && isListBox(select) ? select : undefined;
}

/** Whether a person picks the field's value rather than types it. @param {Element} element @returns {element is HTMLInputElement} */
const isPicked = (element) => is(element, 'input') && /^(color|date|datetime-local|month|range|time|week)$/.test(element.type);

const UNTYPED_INPUTS = /^(button|checkbox|color|file|hidden|image|radio|range|reset|submit)$/;

/** @param {Element | null} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
const isTextField = (element) => is(element, 'textarea') || (is(element, 'input') && !UNTYPED_INPUTS.test(element.type));

/** @param {Element} element */
const windowOf = (element) => /** @type {Window & typeof globalThis} */ (element.ownerDocument.defaultView);

/** The parent in the rendered tree, within one document. @param {Element} element @returns {Element | null} */
function parentOf(element) {
  return element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode)?.host ?? null;
}

/** The children in the rendered tree. @param {Element} element @returns {Node[]} */
function childrenOf(element) {
  const assigned = is(element, 'slot') ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  // Iterating `childNodes` takes quadratic time on Lightpanda.
  const children = [];
  for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** The frame element that holds `element`, if it lies below this script's own frame. @param {Element} element */
const frameOf = (element) => (element.ownerDocument === document ? null : (windowOf(element)?.frameElement ?? null));

/** The element and all that hold it, across frames. @param {Element} element */
function lineage(element) {
  const line = [];
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at) ?? frameOf(at)) line.push(at);
  return line;
}

/** @param {Element} outer @param {Element} inner */
const holds = (outer, inner) => outer.contains(inner) || lineage(inner).includes(outer);

let shadowRootSeen = false;
let parsedPageScanned = false;
/** @type {WeakSet<Element>} */
const closedHosts = new WeakSet();
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (init) {
  shadowRootSeen = true;
  const root = attachShadow.call(this, init);
  if (!this.shadowRoot) closedHosts.add(this);
  observeMutations(root);
  return root;
};

/** @param {Element} element */
const hidesShadowRoot = (element) => closedHosts.has(element);

/** Spares pages without shadow roots a walk over every element. Declarative roots come only from the parser. */
function hasShadowRoots() {
  if (!shadowRootSeen && !parsedPageScanned) {
    parsedPageScanned = document.readyState !== 'loading';
    shadowRootSeen = Array.prototype.some.call(document.querySelectorAll('*'), (element) => element.shadowRoot);
  }
  return shadowRootSeen;
}

/**
 * Every document and open shadow root in reach, and the frames that are out of reach.
 * @returns {{ roots: (Document | ShadowRoot)[], documents: Document[], foreignFrames: HTMLIFrameElement[] }}
 */
function searchRoots() {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  const documents = [document];
  const foreignFrames = [];
  for (const root of roots) {
    const view = (root.ownerDocument ?? root).defaultView;
    if (view?.__airstep?.hasShadowRoots() ?? true) {
      for (const element of root.querySelectorAll('*')) if (element.shadowRoot) roots.push(element.shadowRoot);
    } else if (!view?.[0]) continue;
    for (const frame of /** @type {NodeListOf<HTMLIFrameElement>} */ (root.querySelectorAll('iframe, frame'))) {
      const inner = frame.contentDocument;
      if (inner) {
        roots.push(inner);
        documents.push(inner);
      } else if (frame.contentWindow) foreignFrames.push(frame);
    }
  }
  return { roots, documents, foreignFrames };
}

/** @param {string} css @param {(Document | ShadowRoot)[]} roots */
const queryAll = (css, roots = searchRoots().roots) => roots.flatMap((root) => [...root.querySelectorAll(css)]);

/** The element that keys would go to. A frame out of reach stands for whatever is focused inside it. */
function focusedElement() {
  const activeIn = (/** @type {Document | null} */ inner) => {
    const frame = inner?.defaultView?.__airstep?.engine.focusedFrame;
    return frame?.isConnected ? frame : inner?.activeElement;
  };
  let focused = activeIn(document) ?? null;
  for (;;) {
    const inner = is(focused, 'iframe') ? activeIn(focused.contentDocument) : focused?.shadowRoot?.activeElement;
    if (!inner) return focused;
    focused = inner;
  }
}

/** @param {Element} element @param {string} type @param {EventInit} init */
const fire = (element, type, init = { bubbles: true }) => element.dispatchEvent(new (windowOf(element).Event)(type, init));

/** Sets a value as a user would, past the setter that React puts on the element. @param {Field} field @param {string} value */
function setValue(field, value) {
  Reflect.set(Object.getPrototypeOf(field), 'value', value, field);
}

/** @param {Element} field */
function announceChange(field) {
  fire(field, 'input', { bubbles: true, composed: true });
  fire(field, 'change');
}

// Refs are never reused: Rust hands each call the next free number, across documents.
let nextRef = 1;
/** @type {WeakMap<Element, number>} */
const refsByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsByRef = new Map();

/** @param {Element} element */
function refOf(element) {
  let ref = refsByElement.get(element);
  if (ref === undefined) {
    refsByElement.set(element, (ref = nextRef++));
    elementsByRef.set(ref, new WeakRef(element));
  }
  return ref;
}

/** @param {number} ref */
function elementOf(ref) {
  const element = elementsByRef.get(ref)?.deref();
  return element?.isConnected && windowOf(element) ? element : undefined;
}

/** @param {number} ref */
function liveElement(ref) {
  const element = elementOf(ref);
  if (!element) throw new StepFailure(`e${ref} has left the page`);
  return element;
}
