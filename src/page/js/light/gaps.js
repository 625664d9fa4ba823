// Under `auto`: notices when the page relies on something that Lightpanda invents or lacks.

/** Whether the page, and not this script, called the wrapper that asks. The line's last comment names this script in stacks. */
const isPageCalling = () => !/[ (]airstep:/.test(String(new Error().stack).split('\n')[3]); //# sourceURL=airstep

/** Calls `note` when the page uses one of the members. @param {object | undefined} owner @param {string} names @param {(name: string, self: any, args: any[]) => void} note */
function onUse(owner, names, note) {
  for (const name of owner ? names.split(' ') : []) {
    /** @param {Function} native */
    const wrap = (native) => /** @this {unknown} @param {unknown[]} args */ function (...args) {
      if (!pageGap && isPageCalling()) note(name, this, args);
      return native.apply(this, args);
    };
    for (const part of /** @type {const} */ (['value', 'get'])) wrapMember(owner ?? {}, name, wrap, part);
  }
}

/** @param {string} name */
const noteMeasuring = (name) => noteGap(`the page measures its layout with ${name}`);
onUse(Element.prototype, 'getBoundingClientRect getClientRects offsetTop offsetLeft offsetWidth offsetHeight offsetParent scrollWidth scrollHeight', noteMeasuring);
onUse(Element.prototype, 'clientWidth clientHeight', (name, element) => element === document.documentElement || noteMeasuring(name));
onUse(Range.prototype, 'getBoundingClientRect getClientRects', noteMeasuring);
onUse(Document.prototype, 'elementFromPoint elementsFromPoint', noteMeasuring);
onUse(window, window === top ? '' : 'innerWidth innerHeight', noteMeasuring);

/** React copies all of an event's coordinates, this one first, whether or not the app wants them. @type {WeakSet<Event>} */
const copiedEvents = new WeakSet();
onUse(MouseEvent.prototype, 'screenX', (_, event) => copiedEvents.add(event));
onUse(MouseEvent.prototype, 'clientX clientY pageX pageY offsetX offsetY x y', (name, event) => copiedEvents.has(event) || noteMeasuring(name));
onUse(SVGGraphicsElement.prototype, 'getBBox getScreenCTM', noteMeasuring);
onUse(IntersectionObserver.prototype, 'observe', () => noteMeasuring('IntersectionObserver'));
onUse(ResizeObserver.prototype, 'observe', () => noteMeasuring('ResizeObserver'));
onUse(CanvasRenderingContext2D.prototype, 'getImageData measureText isPointInPath', (name) => noteGap(`the page reads a canvas with ${name}`));
onUse(HTMLCanvasElement.prototype, 'toDataURL toBlob', (name) => noteGap(`the page reads a canvas with ${name}`));
onUse(HTMLCanvasElement.prototype, 'getContext', (_, __, [kind]) => kind === '2d' || noteGap(`the page draws with ${kind}`));
onUse(HTMLImageElement.prototype, 'naturalWidth naturalHeight complete decode', () => noteGap('the page inspects an image, which it does not load'));
onUse(HTMLMediaElement.prototype, 'play duration canPlayType', () => noteGap('the page plays audio or video'));
onUse(Element.prototype, 'animate getAnimations requestFullscreen', (name) => noteGap(`the page calls ${name}()`));
onUse(Element.prototype, 'attachShadow', (_, __, [init]) => init?.mode === 'closed' && noteGap('the page has a closed shadow root'));
onUse(Selection.prototype, 'toString', () => noteGap('the page reads the selected text'));
onUse(Navigator.prototype, 'userAgent userAgentData vendor', () => noteGap('the page asks which browser it runs in'));
onUse(FontFaceSet.prototype, 'check load', () => noteGap('the page inspects its fonts'));
onUse(HTMLElement.prototype, 'innerText', (_, element) => {
  const styled = () => renderedTree(element).some((inner) => !isRendered(styledOf(inner)) || styledOf(inner).get('text-transform'));
  if (element.isConnected && answerPage(styled)) noteGap('the page reads the innerText of styled text');
});

/** What Chromium has and Lightpanda lacks. A page that only tests for one of them finds it, as it would there. @type {[object, string][]} */
const LACKING = [
  [window, 'AudioContext BarcodeDetector MediaRecorder MediaSource Path2D PaymentRequest RTCPeerConnection SpeechSynthesisUtterance speechSynthesis createImageBitmap showOpenFilePicker showSaveFilePicker print caches CloseWatcher EyeDropper Highlight KeyframeEffect'],
  [Navigator.prototype, 'clipboard serviceWorker mediaDevices credentials onLine connection getBattery vibrate wakeLock userActivation gpu'],
  [Document.prototype, 'execCommand queryCommandSupported designMode startViewTransition caretRangeFromPoint caretPositionFromPoint'],
  [Element.prototype, 'computedStyleMap requestPointerLock'],
  [HTMLInputElement.prototype, 'showPicker'],
  [HTMLFieldSetElement.prototype, 'form elements checkValidity'],
  [HTMLDataListElement.prototype, 'options'],
  [HTMLMediaElement.prototype, 'buffered seekable srcObject'],
  [ShadowRoot.prototype, 'styleSheets elementFromPoint getSelection'],
  [CSSStyleSheet.prototype, 'rules'],
  ...[HTMLLabelElement, HTMLOptionElement, HTMLOutputElement].map(({ prototype }) => /** @type {[object, string]} */ ([prototype, 'form'])),
  [CSS, 'registerProperty highlights'],
];
for (const [owner, names] of LACKING) {
  for (const name of names.split(' ').filter((one) => !(one in owner))) {
    Object.defineProperty(owner, name, {
      configurable: true,
      get: () => void (isPageCalling() && noteGap(`the page uses ${name}, which it lacks`)),
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, configurable: true });
      },
    });
  }
}

/** Whether the page would notice being scrolled, and whether it scrolled itself. */
const scrolling = { watched: false, scripted: false };
onUse(window, 'scrollX scrollY pageXOffset pageYOffset', () => (scrolling.watched = true));
onUse(Element.prototype, 'scrollTop scrollLeft', () => (scrolling.watched = true));
onUse(window, 'scroll scrollTo scrollBy', () => (scrolling.scripted = true));
onUse(Element.prototype, 'scroll scrollTo scrollBy scrollIntoView scrollIntoViewIfNeeded', () => (scrolling.scripted = true));
for (const name of ['scrollTop', 'scrollLeft']) {
  wrapMember(Element.prototype, name, (set) => function (offset) {
    scrolling.scripted ||= offset > 0;
    set.call(this, offset);
  }, 'set');
}

/** What Chromium would have scrolled into view. @type {Set<Element>} */
const visitedElements = new Set();
addEventListener('focus', (event) => void (isElement(event.target) && visitedElements.add(event.target)), true);
addEventListener('keydown', ({ key, shiftKey, target }) => {
  if (is(target, 'select') && target.multiple && shiftKey) noteGap('choosing a range of options by key');
  scrolling.scripted ||= /^(Page|End|Arrow| )/.test(key) && !(isElement(target) && isEditable(target));
}, true);

/** Elements that answer a tap themselves. @type {WeakSet<EventTarget>} */
const tapListeners = new WeakSet();

/** React listens for every event there is, whether or not the app does. @param {EventTarget} target */
const isReactRoot = (target) => Object.keys(target).some((key) => key.startsWith('_reactListening'));

noteListener = (target, type) => {
  if (/^(click|dblclick|(pointer|mouse)(down|up))$/.test(type)) tapListeners.add(target);
  if (type.startsWith('scroll') && !isReactRoot(target)) scrolling.watched = true;
  if (/^(navigate|beforematch|selectionchange|selectstart|command)$/.test(type) && !isReactRoot(target)) noteGap(`the page listens for ${type}, which it does not send`);
  // What the page would save on leaving bears on the next document, which only Rust can tell.
  if (target === window && /^(pagehide|(before)?unload)$/.test(type)) nativeDebug('\u0001airstep parting');
  if (target instanceof HTMLImageElement && /^(load|error)$/.test(type)) noteGap('the page waits for an image, which it does not load');
  if (target instanceof HTMLMediaElement && /^(load|canplay|play|error|ended|timeupdate)/.test(type) && target.matches('[src], :has(source)')) noteGap('the page plays audio or video');
};
for (const type of ['load', 'error', 'scroll', 'scrollend', 'click', 'pagehide', 'unload', 'beforeunload']) {
  for (const owner of [HTMLElement.prototype, Document.prototype, window]) {
    wrapMember(owner, `on${type}`, (set) => function (handler) {
      listenerAdded(this ?? window, type);
      set.call(this, handler);
    }, 'set');
  }
}

/** Rust reports what only response headers show. */
commands.gap = (/** @type {{ cause: string }} */ { cause }) => noteGap(cause);

/** Markup that Lightpanda does not act on. @type {[string, string][]} */
const IGNORED_MARKUP = [
  ['meta[http-equiv=content-security-policy i]', 'the page has a Content-Security-Policy, which it does not enforce'],
  ['meta[http-equiv=refresh i]', 'the page refreshes itself with a meta tag'],
  ['iframe[sandbox]', 'the page has a sandboxed frame, which it does not confine'],
  ['script[integrity], link[rel~=stylesheet][integrity]', 'the page relies on integrity checks, which it does not make'],
  ['img[onload], img[onerror]', 'the page waits for an image, which it does not load'],
  ['video[autoplay], audio[autoplay]', 'the page plays audio or video'],
  ['[hidden=until-found]:target, [hidden=until-found] :target, details:not([open]) :target', 'the address points into a folded part of the page'],
  ['object[data], embed[src], frameset', 'the page embeds a document that it does not load'],
];

function markupGap() {
  scrolling.watched ||= Boolean(document.querySelector('[onscroll]'));
  return IGNORED_MARKUP.find(([css]) => document.querySelector(css))?.[1];
}
