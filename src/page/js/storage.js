// Saves, erases and restores what an origin has stored.

/** @typedef {{ name: string, value: string }} StorageItem */

/**
 * As Playwright saves one. A key or a value that JSON would change is under `keyEncoded` or `valueEncoded`.
 * @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase
 * @typedef {{ name: string, keyPath?: string, keyPathArray?: string[] }} Keyed
 * @typedef {Keyed & { autoIncrement: boolean, indexes: (Keyed & IDBIndexParameters)[], records: Record<string, any>[] }} SavedStore
 */

/** Undefined where the document has no origin, and so no storage. */
function savedStorage() {
  if (!location.origin.startsWith('http') || window.origin === 'null') return undefined;
  const itemsOf = (/** @type {Storage} */ storage) =>
    Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '').map((name) => ({ name, value: storage.getItem(name) }));
  return { origin: location.origin, localStorage: itemsOf(localStorage), sessionStorage: itemsOf(sessionStorage) };
}
commands.localStorage = savedStorage;

if (window === top) {
  addEventListener('beforeunload', () => {
    const leaving = savedStorage();
    if (leaving) signal({ leaving });
  });
}

function prepareStorage() {
  const saved = settings.storage.find(({ origin }) => origin === location.origin);
  const erase = settings.erase.includes(location.origin);
  if (erase) {
    localStorage.clear();
    sessionStorage.clear();
    eraseDatabases();
  }
  for (const { name, value } of saved?.localStorage ?? []) localStorage.setItem(name, value);
  for (const { name, value } of saved?.sessionStorage ?? []) sessionStorage.setItem(name, value);
  if (!saved && !erase) return;
  const done = () => signal({ restored: location.origin });
  // A page that leaves before its databases are written gets them again.
  if (saved?.indexedDB) Promise.all(saved.indexedDB.map(restoreDatabase)).then(done);
  else done();
}

/** The app's own request to open it waits behind this one. @param {SavedDatabase} saved */
function restoreDatabase({ name, version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.addEventListener('upgradeneeded', () => {
    for (const saved of stores) {
      const store = opening.result.createObjectStore(saved.name, { keyPath: saved.keyPathArray ?? saved.keyPath, autoIncrement: saved.autoIncrement });
      for (const index of saved.indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
      for (const record of saved.records) {
        const [value, key] = ['value', 'key'].map((part) => (part in record ? record[part] : decodeStored(record[`${part}Encoded`])));
        // Lightpanda takes `undefined` for a key.
        if (key === undefined) store.put(value);
        else store.put(value, key);
      }
    }
  });
  opening.addEventListener('success', () => opening.result.close());
  return new Promise((resolve) => ['success', 'error'].forEach((type) => opening.addEventListener(type, resolve)));
}

/** By Playwright's names. @type {Record<string, string>} */
const TYPED_ARRAYS = {
  i8: 'Int8Array', ui8: 'Uint8Array', ui8c: 'Uint8ClampedArray', i16: 'Int16Array', ui16: 'Uint16Array', i32: 'Int32Array',
  ui32: 'Uint32Array', f32: 'Float32Array', f64: 'Float64Array', bi64: 'BigInt64Array', bui64: 'BigUint64Array',
};

/**
 * Playwright's encoding, with `blob` added. A list starts with its kind, and `ref` counts the lists from 1.
 * @param {any} encoded @param {unknown[]} wholes @returns {any}
 */
function decodeStored(encoded, wholes = []) {
  if (typeof encoded !== 'object' || encoded === null) return encoded;
  if (Array.isArray(encoded)) return decodeCollection(encoded, wholes);
  const { v, d, bi, r, e, ab, ta, blob, ref, a, o } = encoded;
  const bytes = () => Uint8Array.from(atob((ab ?? ta ?? blob).b), (letter) => letter.charCodeAt(0)).buffer;
  if (v) return v === 'undefined' ? undefined : v === 'null' ? null : Number(v);
  if (d) return new Date(d);
  if (bi) return BigInt(bi);
  if (r) return new RegExp(r.p, r.f);
  if (e) return Object.assign(new Error(e.m), { name: e.n });
  if (ab) return bytes();
  if (ta) return Reflect.construct(Reflect.get(window, TYPED_ARRAYS[ta.k]), [bytes()]);
  if (blob) return blob.name === undefined ? new Blob([bytes()], blob) : new File([bytes()], blob.name, blob);
  if (ref) return wholes[ref - 1];
  // As earlier releases of Playwright wrote arrays and objects.
  return decodeCollection(a ? ['a', ...a] : ['o', ...o.flatMap((/** @type {any} */ item) => [item.k, item.v])], wholes);
}

/** @param {any[]} encoded @param {unknown[]} wholes */
function decodeCollection([kind, ...items], wholes) {
  const whole = kind === 'a' ? [] : kind === 'm' ? new Map() : kind === 's' ? new Set() : Object.create(null);
  wholes.push(whole);
  const values = items.map((item) => decodeStored(item, wholes));
  for (const [at, value] of values.entries()) {
    if (kind === 'a') whole.push(value);
    else if (kind === 's') whole.add(value);
    else if (at % 2 && kind === 'm') whole.set(values[at - 1], value);
    else if (at % 2) whole[values[at - 1]] = value;
  }
  return whole;
}

/** Set once `eraseDatabases` has replaced it. @type {IDBFactory['open'] | undefined} */
let nativeOpenDatabase;

/** Without erasing it. @param {string} name */
function openDatabase(name) {
  return (nativeOpenDatabase ?? IDBFactory.prototype.open).call(indexedDB, name);
}

/** Listing databases takes longer than the app does to open one, so each is also erased as it is first opened. */
function eraseDatabases() {
  if (!window.indexedDB) return;
  const erased = new Set();
  const erase = (/** @type {string} */ name) => erased.has(name) || (erased.add(name), indexedDB.deleteDatabase(name));
  const { open } = IDBFactory.prototype;
  nativeOpenDatabase = open;
  IDBFactory.prototype.open = function (...args) {
    erase(String(args[0]));
    return open.apply(this, args);
  };
  indexedDB.databases?.().then((all) => all.forEach(({ name }) => name && erase(name)));
  window.caches?.keys().then((names) => names.forEach((name) => caches.delete(name)));
}
