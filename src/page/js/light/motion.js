// Transitions and CSS animations. Styles change at once; their events come when they would in Chromium.

/** The longest animation whose end state is taken at once, since a step would wait it out. */
const BRIEF_MOTION = 1000;
/** What `transition-property: all` is taken to mean. */
const TRANSITIONED = ['opacity', 'transform', 'translate', 'scale', 'visibility', 'width', 'height', 'max-width', 'max-height', ...SIDES, 'margin-top', 'margin-left', 'color', 'background-color'];

/** Each transition or animation of a box. `total` is in milliseconds. @param {Styled} box @param {'transition' | 'animation'} kind */
function motionsOf(box, kind) {
  const list = (/** @type {string} */ part) => splitCss(box.get(`${kind}-${part}`), ',');
  return list(kind === 'transition' ? 'property' : 'name').flatMap((name, at) => {
    const part = (/** @type {string} */ which) => list(which)[at % list(which).length] ?? '';
    if (name === 'none') return [];
    const turns = kind === 'transition' ? 1 : Number(part('iteration-count').replace('infinite', 'Infinity'));
    const duration = (pixels(part('duration')) || 0) * turns;
    return [{ name, duration, total: duration + (pixels(part('delay')) || 0), holds: kind === 'animation' && /forwards|both/.test(part('fill-mode')) }];
  });
}

/** When each element's long animation was first seen. @type {WeakMap<Element, number>} */
const animationStarts = new WeakMap();

/** What an animation has left a property at, if anything. @param {Styled} box @param {string[]} animated those that set it @param {string[]} setters */
function animatedValue(box, animated, setters) {
  const motion = motionsOf(box, 'animation').findLast(({ name }) => animated.includes(name));
  if (!motion) return undefined;
  if (motion.total > Math.min(BRIEF_MOTION, motion.duration + 200) || /reverse|alternate|paused|scroll|view|--/.test(['', '-direction', '-play-state', '-timeline'].map((part) => box.get(`animation${part}`)).join())) {
    guess(`the animation ${motion.name} of ${tagOf(box.element)}`, true);
    if (!animationStarts.has(box.element)) animationStarts.set(box.element, now());
    if (now() - (animationStarts.get(box.element) ?? 0) < motion.total) return undefined;
  }
  const last = motion.holds && rulesOf(box.root).definitions.get(motion.name)?.last;
  return last ? winningDeclaration(parseDeclarations(last), setters) : undefined;
}

/** @type {Set<{ target: Element, property: string, end: number }>} */
const runningMotions = new Set();
/** The values that each element had when last looked at. @type {WeakMap<Element, Map<string, string>>} */
const restingValues = new WeakMap();
/** The events that the page has listeners for. @type {Set<string>} */
const listenedTypes = new Set();
let motionWatched = false;
let motionCheckDue = false;

/** @param {Element} target @param {'transition' | 'animation'} kind @param {string} name @param {{ duration: number, total: number }} timing */
function startMotion(target, kind, name, { duration, total }) {
  /** @param {string} phase */
  const announce = (phase) => {
    const Kind = kind === 'transition' ? TransitionEvent : AnimationEvent;
    const before = mutationCount;
    dispatchAsUser(target, new Kind(kind + phase, { bubbles: true, propertyName: name, animationName: name, elapsedTime: phase === 'end' ? duration / 1000 : 0 }));
    if (mutationCount !== before) noteGap(`the page acts on ${kind}${phase}`);
  };
  for (const other of runningMotions) if (other.target === target && other.property === name) runningMotions.delete(other);
  announce('start');
  if (!(total < Infinity)) return;
  const motion = { target, property: name, end: now() + total };
  runningMotions.add(motion);
  nativeSetTimeout(() => {
    refreshStyles();
    if (runningMotions.delete(motion) && isRendered(styledOf(target))) announce('end');
    checkMotionSoon();
  }, total);
}

function checkMotion() {
  motionCheckDue = false;
  refreshStyles();
  /** @type {Parameters<typeof startMotion>[]} */
  const started = [];
  for (const box of new Set([...styledWith('transition-duration', /[1-9]/), ...styledWith('animation-name', /./)])) {
    if (box.pseudo) continue;
    const before = restingValues.get(box.element);
    const values = new Map();
    restingValues.set(box.element, values);
    if (!isRendered(box)) continue;
    for (const motion of motionsOf(box, 'animation')) {
      values.set(`@${motion.name}`, '');
      if (!before?.has(`@${motion.name}`) && rulesOf(box.root).definitions.has(motion.name)) started.push([box.element, 'animation', motion.name, motion]);
    }
    for (const motion of motionsOf(box, 'transition').filter(({ total }) => total > 0)) {
      for (const property of motion.name === 'all' ? TRANSITIONED : [motion.name]) {
        const [old, value] = [before?.get(property), box.get(property)];
        // A transition that comes with the change itself, as from a new class, has no earlier value on record.
        const changed = old === undefined ? !before && motion.name !== 'all' && changedElements.has(box.element) : old !== value;
        const automatic = /width|height/.test(property) && ![old ?? '0', value].every((one) => /\d/.test(one));
        if (changed && !automatic && !values.has(property)) started.push([box.element, 'transition', property, motion]);
        values.set(property, value);
      }
    }
  }
  changedElements.clear();
  for (const motion of started) startMotion(...motion);
}

function checkMotionSoon() {
  if (!motionWatched || motionCheckDue) return;
  motionCheckDue = true;
  engine.nextTask().then(checkMotion);
}

/** Elements whose attributes have changed since the last check. @type {Set<Node>} */
const changedElements = new Set();

/** Most pages never ask when a motion ends, and pay nothing. @param {EventTarget} listening */
function watchMotion(listening) {
  // The listener often comes just after the change that it waits for.
  if (isElement(listening) && parsedAt < Infinity && !restingValues.has(listening)) changedElements.add(listening);
  if (!motionWatched) {
    motionWatched = true;
    new NativeMutationObserver((records) => {
      for (const { type, target } of records) if (type === 'attributes') changedElements.add(target);
      checkMotionSoon();
    }).observe(document, { subtree: true, childList: true, attributes: true });
    for (const type of ['change', 'focusin', 'focusout']) addEventListener(type, checkMotionSoon, true);
  }
  checkMotionSoon();
}

/** Set under `auto`. @type {((target: EventTarget, type: string) => void) | undefined} */
let noteListener = undefined;

/** @param {EventTarget} target @param {string} type */
function listenerAdded(target, type) {
  listenedTypes.add(type);
  if (/^(transition|animation)(start|end)$/.test(type)) watchMotion(target);
  noteListener?.(target, type);
}

function trackListeners() {
  for (const owner of [EventTarget.prototype, window]) {
    wrapMember(owner, 'addEventListener', (native) => function (...args) {
      listenerAdded(this ?? window, args[0]);
      return native.apply(this ?? window, args);
    });
  }
  for (const type of ['transitionend', 'animationend']) {
    wrapMember(HTMLElement.prototype, `on${type}`, (set) => function (handler) {
      listenerAdded(this, type);
      set.call(this, handler);
    }, 'set');
  }
}

/** @param {string} key */
const motionEvent = (key) =>
  class extends Event {
    /** @param {string} type @param {EventInit & Record<string, unknown>} init */
    constructor(type, init = {}) {
      super(type, init);
      Object.assign(this, { [key]: init[key] ?? '', elapsedTime: init.elapsedTime ?? 0, pseudoElement: '' });
    }
  };
Object.assign(window, { TransitionEvent: motionEvent('propertyName'), AnimationEvent: motionEvent('animationName') });
