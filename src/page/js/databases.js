// Reads an origin's IndexedDB for a saved state. `storage.js` has the format, and restores it.

const MAX_SAVED_LENGTH = 8 << 20;

/** Why a database cannot be saved. Half of one could mislead the app more than none. */
class Unsavable extends Error {}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.addEventListener('success', () => resolve(request.result));
    request.addEventListener('error', () => reject(new Unsavable(`cannot be read (${request.error?.name})`)));
  });

/** @param {ArrayBufferLike} buffer @param {number} [offset] @param {number} [length] */
const base64Of = (buffer, offset, length) => btoa(Array.from(new Uint8Array(buffer, offset, length), (byte) => String.fromCharCode(byte)).join(''));

/** @param {unknown} value */
const kindOf = (value) => Object.prototype.toString.call(value).slice(8, -1);

/** Whether JSON gives it back as it is. @param {any} value @param {Set<unknown>} seen @returns {boolean} */
function isJson(value, seen = new Set()) {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (!/^(Object|Array)$/.test(kindOf(value)) || seen.has(value)) return false;
  seen.add(value);
  return (Array.isArray(value) ? Array.from(value) : Object.values(value)).every((inner) => isJson(inner, seen));
}

/** @param {any} value @param {Map<unknown, number>} ids @returns {Promise<unknown>} */
async function encodeStored(value, ids = new Map()) {
  if (value === null || value === undefined) return { v: String(value) };
  if (typeof value === 'bigint') return { bi: String(value) };
  if (typeof value !== 'object') return isJson(value) ? value : { v: Object.is(value, -0) ? '-0' : String(value) };
  if (ids.has(value)) return { ref: ids.get(value) };
  const kind = kindOf(value);
  const typed = Object.keys(TYPED_ARRAYS).find((name) => TYPED_ARRAYS[name] === kind);
  if (typed) return { ta: { b: base64Of(value.buffer, value.byteOffset, value.byteLength), k: typed } };
  if (kind === 'ArrayBuffer') return { ab: { b: base64Of(value) } };
  if (kind === 'Date') return { d: value.toJSON() ?? 'Invalid Date' };
  if (kind === 'RegExp') return { r: { p: value.source, f: value.flags } };
  if (kind === 'Blob' || kind === 'File') {
    if (value.size > MAX_SAVED_LENGTH) throw tooLarge();
    return { blob: { b: base64Of(await value.arrayBuffer()), type: value.type, name: value.name, lastModified: value.lastModified } };
  }
  if (!/^(Object|Array|Map|Set)$/.test(kind)) throw new Unsavable(`holds a ${kind}`);
  ids.set(value, ids.size + 1);
  /** @type {unknown[]} */
  const encoded = [kind[0].toLowerCase()];
  // One after another, so that an object comes before each reference to it.
  for (const item of kind === 'Object' ? Object.entries(value).flat() : kind === 'Map' ? [...value].flat() : value) {
    encoded.push(await encodeStored(item, ids));
  }
  return encoded;
}

const tooLarge = () => new Unsavable(`is over ${MAX_SAVED_LENGTH >> 20} MiB`);

/** @param {string} name @param {unknown} value */
const savedField = async (name, value) => (isJson(value) ? { [name]: value } : { [`${name}Encoded`]: await encodeStored(value) });

/** @param {{ keyPath: string | string[] | null }} owner */
const savedKeyPath = ({ keyPath }) => (keyPath === null ? {} : typeof keyPath === 'string' ? { keyPath } : { keyPathArray: [...keyPath] });

/** It asks for everything at once, while the transaction is active. @param {IDBObjectStore} store */
async function readStore(store) {
  const indexes = [...store.indexNames]
    .map((name) => store.index(name))
    .map((index) => ({ name: index.name, ...savedKeyPath(index), multiEntry: index.multiEntry, unique: index.unique }));
  const shape = { name: store.name, ...savedKeyPath(store), autoIncrement: store.autoIncrement, indexes };
  const [values, keys] = await Promise.all([resultOf(store.getAll()), store.keyPath === null ? resultOf(store.getAllKeys()) : null]);
  return { shape, values, keys };
}

/** @param {string} name */
async function savedDatabase(name) {
  const database = await resultOf(openDatabase(name));
  const names = [...database.objectStoreNames];
  const transaction = names.length ? database.transaction(names) : null;
  const reading = transaction ? names.map((store) => readStore(transaction.objectStore(store))) : [];
  const stores = [];
  let length = 0;
  for (const { shape, values, keys } of await Promise.all(reading).finally(() => database.close())) {
    const records = [];
    for (const [at, value] of values.entries()) {
      records.push({ ...(keys && (await savedField('key', keys[at]))), ...(await savedField('value', value)) });
      length += stringify(records[at]).length;
      if (length > MAX_SAVED_LENGTH) throw tooLarge();
    }
    stores.push({ ...shape, records });
  }
  return { name, version: database.version, stores };
}

commands.storage = async (/** @type {{ budget: number }} */ { budget }) => {
  const storage = savedStorage();
  if (!storage || !window.indexedDB?.databases) return storage;
  const late = sleep(budget).then(() => new Unsavable('was not read in time'));
  const [saved, leftOut] = /** @type {[object[], string[]]} */ ([[], []]);
  for (const { name = '' } of await indexedDB.databases()) {
    const outcome = await Promise.race([savedDatabase(name).catch((error) => (error instanceof Unsavable ? error : Promise.reject(error))), late]);
    if (outcome instanceof Unsavable) leftOut.push(`"${name}", which ${outcome.message}`);
    else saved.push(outcome);
  }
  return { ...storage, indexedDB: saved, leftOut };
};
