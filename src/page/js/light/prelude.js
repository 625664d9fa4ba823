// What must come ahead of the shared shims on Lightpanda.

const NativeRequest = XMLHttpRequest;
const { open: openRequest, send: sendRequest } = XMLHttpRequest.prototype;

/** Rust keeps these out of the page's requests. Undefined on failure. @param {string} url @param {string} [body] */
function requestNow(url, body) {
  const request = new NativeRequest();
  try {
    Reflect.apply(openRequest, request, [body === undefined ? 'GET' : 'POST', `${url.split('#')[0]}#airstep`, false]);
    sendRequest.call(request, body);
  } catch {
    return undefined;
  }
  return request.status ? request : undefined;
}

/** The first thing that the page did whose outcome may differ in Chromium. It bears on every later step. @type {string | undefined} */
let pageGap;

/** @param {string} cause */
function noteGap(cause) {
  pageGap ??= cause;
}

/** Why a style that has been read since `forgetStyles` may differ in Chromium. @type {string | undefined} */
let misgiving;

/** Passes a guess on, and records that it is one. @template T @param {string} cause @param {T} value */
function guess(cause, value) {
  misgiving ??= cause;
  return value;
}

/** Runs `read`, and keeps its misgiving apart. @template T @param {() => T} read @returns {[T, string | undefined]} */
function withMisgiving(read) {
  const outer = misgiving;
  misgiving = undefined;
  /** @type {[T, string | undefined]} */
  const outcome = [read(), misgiving];
  misgiving = outer;
  return outcome;
}

/** Replaces a method or one side of an accessor. @param {object} owner @param {string} name @param {(native: Function) => (this: any, ...args: any[]) => unknown} wrap @param {'value' | 'get' | 'set'} part */
function wrapMember(owner, name, wrap, part = 'value') {
  const descriptor = Object.getOwnPropertyDescriptor(owner, name);
  if (descriptor?.[part]) Object.defineProperty(owner, name, { ...descriptor, [part]: wrap(descriptor[part]) });
}

// Lightpanda's popovers ignore their buttons, Escape and clicks outside, so the shared ones take their place.
for (const name of ['showPopover', 'hidePopover', 'togglePopover']) Reflect.deleteProperty(HTMLElement.prototype, name);

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// Lightpanda sends a key to the host of the shadow root that has the focus.
for (const type of /** @type {const} */ (['keydown', 'keyup'])) {
  addEventListener(type, (event) => {
    focusCameByKey = true;
    if (!event.isTrusted || !document.activeElement?.shadowRoot?.activeElement) return;
    swallow(event);
    const { key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey } = event;
    dispatchKey(type, { key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey });
  }, true);
}
