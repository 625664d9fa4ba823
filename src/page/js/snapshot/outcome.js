// Runs a user's script, and gives what came of it as JSON. It stands alone, outside the page script.

/** @param {() => Promise<unknown>} script */
// oxlint-disable-next-line no-unused-vars -- Rust calls it.
async function outcomeOf(script) {
  /** @param {string} _key @param {any} value */
  const plain = (_key, value) => {
    if (value instanceof Node) return value instanceof Element ? value.outerHTML : value.textContent;
    if (value instanceof NodeList || value instanceof HTMLCollection || value instanceof Set || value instanceof Map) return [...value];
    const unwritable = typeof value === 'bigint' || value instanceof Error || (typeof value === 'number' && !Number.isFinite(value));
    return unwritable ? String(value) : typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value;
  };
  try {
    const result = await script();
    return JSON.stringify({ value: typeof result === 'function' ? await result() : result }, plain);
  } catch (error) {
    return JSON.stringify({ thrown: String(error) }, plain);
  }
}
