// The one global through which Rust, and this script in other frames, reach this frame.

/** @param {string} method @param {object} args @param {number} refs */
async function answer(method, args, refs) {
  if (!commands[method]) return 'late';
  nextRef = Math.max(nextRef, refs);
  /** @type {object} */
  let outcome;
  try {
    outcome = { value: (await commands[method](args)) ?? null };
  } catch (error) {
    const kind = error instanceof StepFailure ? 'failure' : error instanceof Undecided ? 'undecided' : 'fault';
    const { message, stack } = /** @type {Error} */ (error);
    outcome = { [kind]: kind === 'fault' ? `${message}\n${stack}` : message };
  }
  // Old libraries give arrays a `toJSON`, and a page may hold half of a surrogate pair.
  const text = stringify({ ...outcome, refs: nextRef }, 'toJSON' in [] ? ownValue : undefined);
  return text.includes('\\ud') ? text.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? '\ufffd' : escape)) : text;
}

/** @this {Record<string, unknown>} @param {string} key */
function ownValue(key) {
  return this[key];
}

/** Adds a script that was sent after the document started. @param {(scope: object) => void} script */
const extend = (script) => script(commonScope());

Object.defineProperty(window, '__airstep', {
  value: Object.assign(answer, { pendingWork, isMoving, hasShadowRoots, watch, engine, extend }),
});
