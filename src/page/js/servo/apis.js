// Small web APIs that Servo lacks, and links that download.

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

/** Says whether the link is one that saves a file. @param {Element | undefined} link */
function saveLink(link) {
  if (!is(link, 'a') || !link.hasAttribute('download') || !link.href) return false;
  if (link.origin !== location.origin && !/^(blob|data):/.test(link.href)) return false;
  const fallback = /^http/.test(link.href) ? decodeURIComponent(link.pathname.split('/').pop() ?? '') : '';
  fetch(link.href).then(async (response) => {
    if (!response.ok) return;
    const named = /filename="?([^";]+)/i.exec(response.headers.get('content-disposition') ?? '')?.[1];
    const bytes = /** @type {any} */ (new Uint8Array(await response.arrayBuffer()));
    signal({ download: { name: named || link.download || fallback, base64: bytes.toBase64() } });
  });
  return true;
}

defaultAction('click', (_, target) => saveLink(lineage(target).find((outer) => is(outer, 'a'))));

// The click of a link that is not in the page never reaches the window.
const { click: nativeClick } = HTMLElement.prototype;
const { dispatchEvent: nativeDispatch } = EventTarget.prototype;
Object.assign(HTMLAnchorElement.prototype, {
  /** @this {HTMLAnchorElement} */
  click() {
    if (this.isConnected || !saveLink(this)) nativeClick.call(this);
  },
  /** @this {HTMLAnchorElement} @param {Event} event */
  dispatchEvent(event) {
    return (event.type === 'click' && !this.isConnected && saveLink(this)) || nativeDispatch.call(this, event);
  },
});
