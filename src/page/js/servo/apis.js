// Small web APIs that Servo lacks.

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
