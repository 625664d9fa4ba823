// What differs between engines. These are Chromium's answers; the other engines replace some.

const taskChannel = new MessageChannel();
/** @type {(() => void)[]} */
const taskWaiters = [];
taskChannel.port1.onmessage = () => taskWaiters.shift()?.();

const engine = {
  /** A property's computed value. @param {Element} element @param {string} property */
  style: (element, property) => getComputedStyle(element).getPropertyValue(property),

  /** @param {Element} element @returns {Box} */
  rect: (element) => element.getBoundingClientRect(),

  /** Whether the element is rendered with an area, leaving `visibility` aside. @param {Element} element */
  hasArea(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && element.checkVisibility();
  },

  /** The topmost element of `root` at a point of its own viewport. @param {Document | ShadowRoot} root @param {Point} point */
  elementAt: (root, { x, y }) => root.elementFromPoint(x, y),

  /**
   * Set by an engine without layout, to replace scrolling and hit testing.
   * @type {((element: Element) => Point | Blocked) | undefined}
   */
  aimWithoutLayout: undefined,

  /** Resolves after the tasks that are already queued. @returns {Promise<void>} */
  nextTask: () =>
    new NativePromise((resolve) => {
      taskWaiters.push(resolve);
      taskChannel.port2.postMessage(0);
    }),

  /** Resolves in the next rendering update. A hidden frame gets none, hence the timer. @returns {Promise<void>} */
  nextFrame: () =>
    new NativePromise((resolve) => {
      const timer = nativeSetTimeout(resolve, 100);
      nativeRequestFrame(() => resolve(nativeClearTimeout(timer)));
    }),

  /** @returns {RunningAnimation[]} */
  animations: () =>
    (hasShadowRoots() ? searchRoots().roots : [document])
      .flatMap((root) => root.getAnimations())
      .flatMap((animation) => {
        const { effect, playState, currentTime, playbackRate, timeline } = animation;
        const target = /** @type {KeyframeEffect | null} */ (effect)?.target;
        if (!effect || !target || playState !== 'running' || timeline !== target.ownerDocument.timeline) return [];
        const end = Number(effect.getComputedTiming().endTime);
        const left = (playbackRate < 0 ? Number(currentTime) : end - Number(currentTime)) / Math.abs(playbackRate);
        return [{ target, left, property: /** @type {CSSTransition} */ (animation).transitionProperty ?? '' }];
      }),

  /**
   * Why this engine's answer on one aspect of an element may not be Chromium's.
   * `failing` says that the step is about to fail, and `cover` is what was found on top of the element.
   * @type {(element: Element, aspect: Aspect, outcome: { failing: boolean, cover?: Element }) => string | undefined}
   */
  doubt: () => undefined,

  /** False spares the search for hidden matches that `doubt` might apply to. */
  mayDoubt: () => false,

  /** The child frame that holds the focus, where the engine's `activeElement` fails to say. @type {Element | undefined} */
  focusedFrame: undefined,

  /** Whether the engine itself honours a link's `download` attribute. */
  savesLinks: true,

  /** Makes a pseudo-class match an element or not, for shims. @type {(element: Element, state: string, on: boolean) => void} */
  setState() {},

  /** Work of the engine's shims that a step must wait for. @returns {string | undefined} */
  busy: () => undefined,
};

/** The engine object of the frame that holds `element`. @param {Element} element */
const engineOf = (element) => (element.ownerDocument === document ? engine : (windowOf(element)?.__airstep?.engine ?? engine));
