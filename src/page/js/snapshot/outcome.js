// Runs a user's script, and gives what came of it as JSON. It stands alone, outside the page script.

/** @param {number} seconds @param {() => Promise<unknown>} script */
// oxlint-disable-next-line no-unused-vars -- Rust calls it.
async function outcomeOf(seconds, script) {
  /** @param {string} _key @param {any} value */
  const plain = (_key, value) => {
    if (value instanceof Node) return value instanceof Element ? value.outerHTML : value.textContent;
    if (value instanceof NodeList || value instanceof HTMLCollection || value instanceof Set || value instanceof Map) return [...value];
    const unwritable = typeof value === 'bigint' || value instanceof Error || (typeof value === 'number' && !Number.isFinite(value));
    return unwritable ? String(value) : typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value;
  };
  let timer = 0;
  // A promise that never settles must not pass for a hung engine, which would cost the page.
  const late = new Promise((_, reject) => (timer = setTimeout(() => reject(`a timeout: it gave no value within ${seconds} s`), seconds * 1000)));
  try {
    const value = await Promise.race([script().then((result) => (typeof result === 'function' ? result() : result)), late]);
    return JSON.stringify({ value }, plain);
  } catch (error) {
    return JSON.stringify({ thrown: String(error) }, plain);
  } finally {
    clearTimeout(timer);
  }
}
