// Web Animations, which Servo lacks. They keep their timing and their end state, but draw no frames between.

/** @type {Set<ScriptedAnimation>} */
const scriptedAnimations = new Set();
const KEYFRAME_KEYS = /^(offset|computedOffset|easing|composite)$/;

class ScriptedEffect {
  /** @param {Element | null} target @param {Keyframe[] | PropertyIndexedKeyframes | null} keyframes @param {number | KeyframeEffectOptions} [options] */
  constructor(target, keyframes, options) {
    this.target = target;
    this.keyframes = keyframes;
    /** @type {KeyframeEffectOptions} */
    this.timing = typeof options === 'number' ? { duration: options } : { ...options };
    this.pseudoElement = this.timing.pseudoElement ?? null;
  }

  getTiming() {
    return { delay: 0, endDelay: 0, duration: 0, iterations: 1, direction: 'normal', fill: 'auto', easing: 'linear', ...this.timing };
  }

  getComputedTiming() {
    const timing = this.getTiming();
    const activeDuration = (Number(timing.duration) || 0) * timing.iterations || 0;
    return { ...timing, activeDuration, endTime: Math.max(0, (timing.delay || 0) + activeDuration + (timing.endDelay || 0)) };
  }

  /** @param {KeyframeEffectOptions} timing */
  updateTiming(timing) {
    Object.assign(this.timing, timing);
  }

  /** @returns {Record<string, unknown>[]} */
  getKeyframes() {
    if (Array.isArray(this.keyframes)) return this.keyframes;
    const tracks = Object.entries(this.keyframes ?? {});
    return [0, -1].map((end) => Object.fromEntries(tracks.map(([name, values]) => [name, [values].flat().at(end)])));
  }

  /** @param {Keyframe[] | PropertyIndexedKeyframes | null} keyframes */
  setKeyframes(keyframes) {
    this.keyframes = keyframes;
  }
}

class ScriptedAnimation extends EventTarget {
  id = '';
  pending = false;
  playState = 'idle';
  ready = NativePromise.resolve(this);
  /** @type {((event: Event) => void) | null} */
  onfinish = null;
  /** @type {((event: Event) => void) | null} */
  oncancel = null;
  #rate = 1;
  #time = 0;
  #since = 0;
  #timer = 0;
  #outcome = this.#expect();
  /** Inline styles that the end state has replaced. @type {[string, string][]} */
  #replaced = [];

  /** @param {ScriptedEffect | null} effect */
  constructor(effect = null) {
    super();
    this.effect = effect;
    this.timeline = document.timeline;
  }

  #expect() {
    const outcome = /** @type {{ promise: Promise<unknown>, resolve: Function, reject: Function }} */ (/** @type {any} */ (NativePromise).withResolvers());
    outcome.promise.catch(() => {});
    return outcome;
  }

  get #end() {
    return this.effect?.getComputedTiming().endTime ?? 0;
  }

  get finished() {
    return this.#outcome.promise;
  }

  get currentTime() {
    return this.#time + (this.playState === 'running' ? (now() - this.#since) * this.#rate : 0);
  }

  set currentTime(time) {
    this.#run(this.playState, time);
  }

  get playbackRate() {
    return this.#rate;
  }

  set playbackRate(rate) {
    const time = this.currentTime;
    this.#rate = rate;
    this.#run(this.playState, time);
  }

  /** Milliseconds until it finishes. */
  get left() {
    return (this.#rate < 0 ? this.currentTime : this.#end - this.currentTime) / Math.abs(this.#rate);
  }

  /** @param {string} state @param {number} time */
  #run(state, time) {
    [this.playState, this.#time, this.#since] = [state, time, now()];
    nativeClearTimeout(this.#timer);
    if (state === 'running' && this.left < Infinity) this.#timer = nativeSetTimeout(() => this.#finishOnTime(), this.left);
  }

  /** Whether the CSS animation that this one stands for is still running. */
  lingers = () => false;

  #finishOnTime() {
    if (this.lingers()) this.#timer = nativeSetTimeout(() => this.#finishOnTime(), 4);
    else this.finish();
  }

  /** @param {'finish' | 'cancel'} type */
  #announce(type) {
    setTimeout(() => {
      const event = new Event(type);
      this.dispatchEvent(event);
      this[`on${type}`]?.call(this, event);
    });
  }

  #restoreStyles() {
    for (const [name, value] of this.#replaced.splice(0)) /** @type {HTMLElement} */ (this.effect?.target)?.style.setProperty(name, value);
  }

  play() {
    if (this.playState === 'finished') this.#outcome = this.#expect();
    this.#restoreStyles();
    scriptedAnimations.add(this);
    const over = this.playState === 'idle' || this.left <= 0;
    this.#run('running', over ? (this.#rate < 0 ? this.#end : 0) : this.currentTime);
  }

  pause() {
    this.#run('paused', this.currentTime);
  }

  reverse() {
    this.playbackRate = -this.#rate;
    this.play();
  }

  /** @param {number} rate */
  updatePlaybackRate(rate) {
    this.playbackRate = rate;
  }

  finish() {
    if (this.playState === 'finished') return;
    this.#run('finished', this.#rate < 0 ? 0 : this.#end);
    const fills = this.#rate < 0 ? /backwards|both/ : /forwards|both/;
    if (fills.test(this.effect?.getTiming().fill ?? '')) this.#replaced = this.#applyEndState();
    else scriptedAnimations.delete(this);
    this.#outcome.resolve(this);
    this.#announce('finish');
    wake();
  }

  cancel() {
    this.#restoreStyles();
    scriptedAnimations.delete(this);
    if (this.playState === 'idle') return;
    this.#outcome.reject(new DOMException('The user aborted a request.', 'AbortError'));
    this.#outcome = this.#expect();
    this.#run('idle', 0);
    this.#announce('cancel');
  }

  commitStyles() {
    this.#applyEndState();
    this.#replaced = [];
  }

  persist() {}

  /** @returns {[string, string][]} */
  #applyEndState() {
    const target = /** @type {HTMLElement | null | undefined} */ (this.effect?.target);
    if (!this.effect || !target || this.effect.pseudoElement) return [];
    const { direction, iterations } = this.effect.getTiming();
    const flips = [direction.includes('reverse'), direction.includes('alternate') && iterations % 2 === 0, this.#rate < 0];
    const frame = this.effect.getKeyframes().at(flips.filter(Boolean).length % 2 ? 0 : -1) ?? {};
    return Object.entries(frame).filter(([key]) => !KEYFRAME_KEYS.test(key)).map(([key, value]) => {
      const name = key.startsWith('--') ? key : key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      const before = target.style.getPropertyValue(name);
      target.style.setProperty(name, String(value));
      return [name, before];
    });
  }
}

/** Servo's own transitions and animations of an element. @param {Element} element @returns {[string, string, number | null, boolean][]} */
function cssAnimationsOf(element) {
  return JSON.parse(servoNative('animations', element) ?? '[]');
}

/** @returns {Element[]} */
function animatedElements() {
  // Transitions start only when styles are computed.
  document.documentElement?.getBoundingClientRect();
  return servoNative('animating', document) ?? [];
}

/** @param {(element: Element, pseudo: boolean) => boolean} wanted */
function animationsWhere(wanted) {
  const stand = (/** @type {Element} */ element) =>
    cssAnimationsOf(element).filter(([, , , pseudo]) => wanted(element, pseudo)).map(([kind, name, left]) => {
      const animation = new ScriptedAnimation(new ScriptedEffect(element, null, left === null ? { duration: 1000, iterations: Infinity } : left));
      animation.lingers = () => cssAnimationsOf(element).some((other) => other[1] === name && (other[2] ?? Infinity) < 50);
      animation.play();
      scriptedAnimations.delete(animation);
      return Object.assign(animation, kind === 'transition' ? { transitionProperty: name } : { animationName: name });
    });
  const scripted = [...scriptedAnimations].filter(({ effect }) => effect?.target && wanted(effect.target, Boolean(effect.pseudoElement)));
  return [...animatedElements().flatMap(stand), ...scripted];
}

supply(window, {
  Animation: ScriptedAnimation,
  KeyframeEffect: ScriptedEffect,
  CSSTransition: { [Symbol.hasInstance]: (/** @type {object} */ animation) => 'transitionProperty' in animation },
  CSSAnimation: { [Symbol.hasInstance]: (/** @type {object} */ animation) => 'animationName' in animation },
});
supply(Document.prototype, { getAnimations: () => animationsWhere(() => true) });
supply(Element.prototype, {
  /** @param {Keyframe[] | PropertyIndexedKeyframes | null} keyframes @param {number | KeyframeAnimationOptions} [options] */
  animate(keyframes, options) {
    const animation = new ScriptedAnimation(new ScriptedEffect(this, keyframes, options));
    animation.play();
    return animation;
  },
  /** @param {GetAnimationsOptions} [options] */
  getAnimations(options) {
    return animationsWhere((element, pseudo) => (options?.subtree ? this.contains(element) : element === this && !pseudo));
  },
});

engine.animations = () => {
  const css = animatedElements().flatMap((target) =>
    cssAnimationsOf(target).map(([kind, name, left]) => ({ target, left: left ?? Infinity, property: kind === 'transition' ? name : '' })),
  );
  const running = [...scriptedAnimations].filter(({ playState }) => playState === 'running');
  return [...css, ...running.flatMap(({ effect, left }) => (effect?.target ? { target: effect.target, left, property: '' } : []))];
};
