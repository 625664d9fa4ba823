// Small web APIs and habits that Servo lacks.

supply(Element.prototype, {
  /** @param {CheckVisibilityOptions} [options] */
  checkVisibility(options = {}) {
    if (!this.getClientRects().length) return false;
    if ((options.visibilityProperty || options.checkVisibilityCSS) && engine.style(this, 'visibility') !== 'visible') return false;
    return !((options.opacityProperty || options.checkOpacity) && lineage(this).some((outer) => engine.style(outer, 'opacity') === '0'));
  },
  scrollIntoViewIfNeeded(centre = true) {
    const align = centre ? 'center' : 'nearest';
    if (shareInView(this) < 1) this.scrollIntoView({ block: align, inline: align });
  },
});

// Components set `ariaExpanded` and the like, and styles and selectors then read the attribute.
const ARIA_PROPERTIES =
  'Busy Checked Current Description Disabled Expanded HasPopup Hidden Invalid Label Level Live Modal MultiSelectable ' +
  'Orientation Placeholder Pressed ReadOnly Required Selected Sort ValueMax ValueMin ValueNow ValueText';
for (const name of ARIA_PROPERTIES.split(' ')) {
  const attribute = `aria-${name.toLowerCase()}`;
  Object.defineProperty(Element.prototype, `aria${name}`, {
    configurable: true,
    get() {
      return this.getAttribute(attribute);
    },
    set(value) {
      if (value == null) this.removeAttribute(attribute);
      else this.setAttribute(attribute, value);
    },
  });
}

supply(window, {
  /** @param {IdleRequestCallback} callback */
  requestIdleCallback: (callback) =>
    setTimeout(() => {
      const end = now() + 50;
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, end - now()) });
    }, 1),
  cancelIdleCallback: (/** @type {number} */ id) => clearTimeout(id),
});

supply(Document.prototype, {
  /** Without the animation, which changes no outcome. @param {(() => unknown) | { update?: () => unknown }} [update] */
  startViewTransition(update) {
    const run = typeof update === 'function' ? update : update?.update;
    const done = new NativePromise(requestAnimationFrame).then(async () => void (await run?.()));
    return { ready: done, finished: done, updateCallbackDone: done, types: new Set(), skipTransition() {} };
  },
});

supply(HTMLAnchorElement.prototype, {
  get download() {
    return this.getAttribute('download') ?? '';
  },
  set download(name) {
    this.setAttribute('download', name);
  },
});

/** Handlers such as `onscrollend`, as properties and as attributes. */
const LACKED_HANDLERS = ['focusin', 'focusout', 'scrollend', 'beforetoggle', 'pointercancel', 'search'].filter((type) => !(`on${type}` in window));
/** @type {WeakMap<EventTarget, Record<string, EventListener | null>>} */
const handlers = new WeakMap();
for (const type of LACKED_HANDLERS) {
  /** @this {EventTarget} @param {Event} event */
  const run = function (event) {
    handlers.get(this)?.[type]?.call(this, event);
  };
  // Chromium has the first two only as attributes.
  for (const prototype of type.startsWith('focus') ? [] : [HTMLElement.prototype, Document.prototype, window]) {
    Object.defineProperty(prototype, `on${type}`, {
      configurable: true,
      get() {
        return handlers.get(this)?.[type] ?? null;
      },
      set(handler) {
        handlers.set(this, { ...handlers.get(this), [type]: handler });
        this.addEventListener(type, run);
      },
    });
  }
  addEventListener(type, (event) => {
    for (const element of event.composedPath()) {
      const code = isElement(element) ? element.getAttribute(`on${type}`) : null;
      if (code === null || handlers.get(element)?.[type]) continue;
      handlers.set(element, { ...handlers.get(element), [type]: /** @type {EventListener} */ (new Function('event', `with (this) { ${code} }`)) });
      element.addEventListener(type, run);
    }
  }, true);
}

/** What has scrolled since the last `scrollend`. @type {Set<EventTarget>} */
const scrolled = new Set();
addEventListener('scroll', ({ target }) => {
  if (!target || scrolled.has(target)) return;
  scrolled.add(target);
  // Servo scrolls at once, so each scroll is over by the next task.
  setTimeout(() => {
    scrolled.delete(target);
    target.dispatchEvent(new Event('scrollend', { bubbles: target === document }));
  });
}, true);

addEventListener('DOMContentLoaded', () => {
  const wanted = [...document.querySelectorAll('[autofocus]')].find(isFocusable);
  if (document.activeElement === document.body) /** @type {HTMLElement | undefined} */ (wanted)?.focus();
});

// Going to a fragment opens whatever hides it.
addEventListener('hashchange', () => {
  const target = document.querySelector(':target');
  const hiding = (target ? lineage(target) : []).filter((outer) => outer.matches('[hidden=until-found i], details:not([open], :target)'));
  for (const outer of hiding) {
    if (is(outer, 'details')) outer.open = true;
    else if (fire(outer, 'beforematch')) outer.removeAttribute('hidden');
  }
  if (hiding.length) target?.scrollIntoView();
});
