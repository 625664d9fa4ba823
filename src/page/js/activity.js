// Knows what the page is still doing in answer to the user: requests, timers, frames, animations.
// Work that goes on for ever, such as polling, is ambient, and nothing waits for it.

/**
 * The longest timer, request and animation that each level waits for.
 * @type {Record<Exclude<Settle, 'none'>, { timer: number, request: number, animation: number }>}
 */
const PATIENCE = {
  brief: { timer: 4, request: 0, animation: 0 },
  act: { timer: 50, request: 500, animation: 0 },
  receipt: { timer: 400, request: 2000, animation: 500 },
  full: { timer: 1000, request: 3000, animation: 1000 },
};
/** How long images and fonts may hold up a page whose HTML and scripts are in. */
const LOAD_PATIENCE = 2000;
/** How long a frame that never finishes loading may hold up the page around it. */
const FRAME_PATIENCE = 5000;
/** A chain of timers or frames longer than this is a loop, not a reaction. */
const MAX_CHAIN = 4;
/** The same timer or request, started this often with no user action, is a poll. */
const POLL_REPEATS = 2;

/** @typedef {{ kind: 'timer' | 'frame' | 'request', label: string, started: number, delay: number, chain: number, prompted: boolean }} Work */

/** @type {Set<Work>} */
const pending = new Set();
/** Ambient timers and frames, which may move things though nothing waits for them. @type {Set<Work>} */
const ambient = new Set();
/** @type {Map<string, number>} */
const repeats = new Map();
/** @type {Set<() => void>} */
const watchers = new Set();
let currentChain = 0;
let currentPrompted = false;
let lastInput = -Infinity;
let lastMutation = 0;
let mutationCount = 0;
let parsedAt = document.readyState === 'loading' ? Infinity : now();
/** A window that starts blank is kept for the document that then loads in it. */
let parsedDocument = parsedAt < Infinity ? document : undefined;

function wake() {
  for (const watcher of watchers) watcher();
}

/** @param {() => void} listener */
function watch(listener) {
  watchers.add(listener);
  return () => void watchers.delete(listener);
}

/** @param {Work['kind']} kind @param {string} label @param {number} delay @param {string} [signature] */
function startWork(kind, label, delay, signature) {
  const started = now();
  const answersInput = currentChain === 0 && (started - lastInput < 50 || window.event instanceof UIEvent);
  const prompted = answersInput || (currentChain > 0 && currentPrompted);
  const work = { kind, label, started, delay, chain: currentChain + 1, prompted };
  if (signature && !answersInput) {
    if (repeats.size > 1000) repeats.clear();
    const count = (repeats.get(signature) ?? 0) + 1;
    repeats.set(signature, count);
    if (count > POLL_REPEATS) work.chain = Infinity;
  }
  (work.chain > MAX_CHAIN ? ambient : pending).add(work);
  return work;
}

/** @param {Work} work */
function endWork(work) {
  ambient.delete(work);
  if (pending.delete(work)) wake();
}

/** @param {Work} work @param {Function} callback @param {unknown[]} args */
function runWork(work, callback, args) {
  currentChain = work.chain;
  currentPrompted = work.prompted;
  try {
    callback.apply(window, args);
  } finally {
    currentChain = 0;
  }
}

function trackTimers() {
  /** @type {Map<number, Work>} */
  const timers = new Map();
  /** @type {Map<number, Work>} */
  const frames = new Map();
  /** @param {Map<number, Work>} table @param {number} id */
  const forget = (table, id) => {
    const work = table.get(id);
    table.delete(id);
    if (work) endWork(work);
  };
  /** @type {Record<string, any>} */
  const global = window;
  for (const name of ['setTimeout', 'setInterval']) {
    const native = global[name];
    global[name] = (/** @type {unknown} */ callback, /** @type {unknown} */ wait, /** @type {unknown[]} */ ...args) => {
      if (typeof callback !== 'function') return native.call(window, callback, wait, ...args);
      const delay = Number(wait) || 0;
      // Short timers are too alike to tell apart, and too cheap to need it.
      const signature = delay > PATIENCE.act.timer ? `${delay} ${Function.prototype.toString.call(callback)}` : undefined;
      const work = startWork('timer', `a timer of ${delay} ms`, delay, signature);
      const id = native.call(window, () => {
        if (name === 'setTimeout') timers.delete(id);
        endWork(work);
        if (name === 'setInterval') ambient.add(work);
        const tick = { ...work };
        if (name === 'setInterval') work.chain = Infinity;
        runWork(tick, callback, args);
      }, wait);
      timers.set(id, work);
      return id;
    };
  }
  global.clearTimeout = global.clearInterval = (/** @type {number} */ id) => {
    forget(timers, Number(id));
    nativeClearTimeout(id);
  };
  window.requestAnimationFrame = (callback) => {
    const work = startWork('frame', 'an animation frame', 16);
    const id = nativeRequestFrame((time) => {
      forget(frames, id);
      runWork(work, callback, [time]);
    });
    frames.set(id, work);
    return id;
  };
  const cancelFrame = cancelAnimationFrame.bind(window);
  window.cancelAnimationFrame = (id) => {
    forget(frames, id);
    cancelFrame(id);
  };
}

function trackRequests() {
  /** @param {unknown} url */
  const startRequest = (url) => {
    const path = String(url).split('?')[0].slice(0, 200);
    return startWork('request', `a request to ${path}`, 0, currentChain ? undefined : String(url).replace(/\d{9,}/g, ''));
  };
  /** @template T @param {Work} work @param {Promise<T>} promise */
  const endWith = (work, promise) => promise.finally(() => endWork(work));
  /** @type {WeakMap<Response, Work>} */
  const answered = new WeakMap();

  const nativeFetch = window.fetch;
  window.fetch = function fetch(input, init) {
    const work = startRequest(/** @type {Request} */ (input)?.url ?? input);
    const response = nativeFetch.call(window, input, init).then((answer) => (answered.set(answer, work), answer));
    return endWith(work, response);
  };
  // A body read whole is part of the request. One read as a stream may never end.
  for (const name of /** @type {const} */ (['json', 'text', 'blob', 'arrayBuffer', 'formData'])) {
    const read = Response.prototype[name];
    /** @this {Response} */
    Response.prototype[name] = function () {
      const work = answered.get(this);
      if (!work || work.chain > MAX_CHAIN) return /** @type {any} */ (read).call(this);
      pending.add(work);
      return endWith(work, /** @type {any} */ (read).call(this));
    };
  }

  /** @type {WeakMap<XMLHttpRequest, unknown>} */
  const urls = new WeakMap();
  const { open, send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function (/** @type {any[]} */ ...args) {
    urls.set(this, args[1]);
    return Reflect.apply(open, this, args);
  };
  XMLHttpRequest.prototype.send = function (...args) {
    send.apply(this, args);
    if (this.readyState === XMLHttpRequest.DONE) return;
    const work = startRequest(urls.get(this));
    this.addEventListener('loadend', () => endWork(work), { once: true });
  };
}

const mutations = new NativeMutationObserver(() => {
  mutationCount++;
  lastMutation = now();
  wake();
});

/** Observing while the parser runs would only slow it. @param {Node} root */
function observeMutations(root) {
  mutations.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

function trackPage() {
  if (parsedAt < Infinity) observeMutations(document);
  // On `readystatechange`, unlike on `DOMContentLoaded`, deferred scripts have yet to run.
  addEventListener('DOMContentLoaded', () => {
    [parsedAt, parsedDocument] = [now(), document];
    observeMutations(document);
    wake();
  }, true);
  addEventListener('load', wake);
  for (const type of ['pointerdown', 'pointerup', 'mousemove', 'keydown', 'keyup', 'input', 'change']) {
    addEventListener(type, () => (lastInput = now()), true);
  }
  for (const type of ['transitionend', 'animationend', 'hashchange', 'popstate']) addEventListener(type, wake, true);
}

function isLoading() {
  if (document.readyState === 'complete' || (window !== top && now() > FRAME_PATIENCE)) return false;
  return parsedDocument !== document || now() - parsedAt < LOAD_PATIENCE;
}

/** A step has waited its whole time for these, so no later one does. */
function abandonRequests() {
  for (const work of pending) if (work.kind === 'request') endWork(work);
}

/** What this frame is still doing that `level` waits for. @param {Settle} level */
function pendingWork(level) {
  if (level === 'none') return undefined;
  const time = now();
  if (isLoading()) return 'the page to load';
  const patience = PATIENCE[level];
  for (const { kind, label, started, delay, prompted } of pending) {
    // The answer to the user's own action is worth the step's whole time.
    if (kind === 'request' && prompted && level === 'full') return label;
    if (kind === 'request' ? time - started < patience.request : kind === 'timer' && delay <= patience.timer) return label;
    if (kind === 'frame' && time - started < 100) return label;
  }
  if (patience.animation && time - Math.max(lastInput, Math.min(parsedAt, time)) < 2 * patience.animation) {
    if (engine.animations().some(({ left }) => left <= patience.animation)) return 'an animation';
  }
  return engine.busy();
}

/** Whether anything in this frame might move without another action. */
function isMoving() {
  const scripted = [...pending, ...ambient].some(({ kind, delay }) => kind !== 'request' && delay <= 50);
  return scripted || engine.animations().length > 0;
}

const frameScripts = () => searchRoots().documents.flatMap((inner) => inner.defaultView?.__airstep ?? []);

/** Resolves on the next change in any frame, or after `ms`. @param {number} ms @returns {Promise<void>} */
function nextChange(ms) {
  return new NativePromise((resolve) => {
    const done = () => {
      for (const stop of stops) stop();
      nativeClearTimeout(timer);
      resolve();
    };
    const stops = frameScripts().map((script) => script.watch(done));
    const timer = nativeSetTimeout(done, ms);
  });
}

let renderedInput = -1;
let renderedMutations = -1;

/**
 * Waits until the page has reacted, for at most `budget`. Resolves to what is still pending, if anything.
 * @param {Settle} level @param {number} budget
 */
async function settle(level, budget) {
  if (level === 'none') return undefined;
  const deadline = now() + budget;
  // A page that changes in every frame never goes quiet, so the rounds are counted.
  for (let rounds = 0; ; ) {
    const scripts = frameScripts();
    // A frame that is still loading holds up no check that is allowed to pass early.
    const work = (level === 'brief' && window.__airstep ? [window.__airstep] : scripts)
      .map((script) => script.pendingWork(level))
      .find(Boolean);
    if (work) {
      if (now() >= deadline) return work;
      await nextChange(Math.min(25, deadline - now()));
      renderedMutations = -1;
    } else if ((renderedInput !== lastInput || renderedMutations !== mutationCount) && rounds++ < 3) {
      [renderedInput, renderedMutations] = [lastInput, mutationCount];
      // Observers and scroll events run in a frame; frameworks commit in the task after.
      await engine.nextFrame();
      await engine.nextTask();
    } else return undefined;
  }
}

/** Whether `settle` would have nothing to wait for. @param {Settle} level */
const isSettled = (level) => renderedInput === lastInput && renderedMutations === mutationCount && !frameScripts().some((script) => script.pendingWork(level));

/** Makes the next `settle` wait for a frame, after something that the page sees as no input event. */
function noteAction() {
  lastInput = now();
}

commands.settle = async (/** @type {{ level: Settle, budget: number }} */ { level, budget }) => ({
  pending: await settle(level, budget),
});

commands.isLoading = isLoading;

commands.change = (/** @type {{ budget: number }} */ { budget }) => nextChange(budget);

/** Waits until nothing has changed or moved for a moment. Says whether that happened. */
commands.stillness = async (/** @type {{ budget: number }} */ { budget }) => {
  const deadline = now() + budget;
  do {
    await settle('brief', deadline - now());
    if (!frameScripts().some((script) => script.engine.animations().length) && now() - lastMutation > 100) return true;
    await sleep(25);
  } while (now() < deadline);
  return false;
};

trackTimers();
trackRequests();
trackPage();
