// Applies the session's settings to this document, and tells Rust what it cannot ask for later.

/**
 * Mirrors `page::Settings`.
 * @typedef {object} Settings
 * @property {boolean} dark
 * @property {[number, number] | null} location
 * @property {Record<string, boolean>} permissions
 * @property {Record<string, unknown>} globals
 * @property {{ time: string, setAt: number | null } | null} clock
 * @property {{ origin: string, localStorage: StorageItem[], sessionStorage?: StorageItem[], indexedDB?: SavedDatabase[] }[]} storage
 * @property {string[]} erase
 */

/** @typedef {{ name: string, value: string }} StorageItem */

/**
 * As Playwright saves one. A key or a value that JSON would change is under `keyEncoded` or `valueEncoded`.
 * @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase
 * @typedef {{ name: string, keyPath?: string, keyPathArray?: string[] }} Keyed
 * @typedef {Keyed & { autoIncrement: boolean, indexes: (Keyed & IDBIndexParameters)[], records: Record<string, any>[] }} SavedStore
 */

/** @type {Settings} */
let settings = { dark: false, location: null, permissions: {}, globals: {}, clock: null, storage: [], erase: [] };
const nativeDebug = console.debug.bind(console);
const nativeError = console.error.bind(console);

/** @param {object} message */
function signal(message) {
  nativeDebug(`\u0001airstep ${stringify(message).replaceAll('%', '\\u0025')}`);
}

/** Uncaught errors, for the engine's doubts. @type {string[]} */
const pageErrors = [];

/** @param {unknown} error */
function reportUncaught(error) {
  if (pageErrors.length < 100) pageErrors.push(String(error));
  nativeError(`Uncaught ${String(error)}`);
}
addEventListener('error', (event) => event.message && reportUncaught(event.error ?? event.message));
addEventListener('unhandledrejection', (event) => reportUncaught(event.reason));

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

/** @type {Map<number, () => void>} */
const locationWatchers = new Map();
let devicesEmulated = false;

/** No engine here has a GPS receiver or a camera, so all answer from the settings. */
function emulateDevices() {
  devicesEmulated = true;
  /** @param {string} name */
  const stateOf = (name) => {
    const granted = settings.permissions[name] ?? (name === 'geolocation' && settings.location ? true : undefined);
    return granted === undefined ? 'prompt' : granted ? 'granted' : 'denied';
  };
  /** @param {PositionCallback} found @param {PositionErrorCallback | null} [failed] */
  const locate = (found, failed) =>
    void setTimeout(() => {
      const codes = { PERMISSION_DENIED: 1, POSITION_UNAVAILABLE: 2, TIMEOUT: 3 };
      const denied = stateOf('geolocation') !== 'granted';
      if (denied || !settings.location) {
        return failed?.(/** @type {any} */ ({ ...codes, code: denied ? 1 : 2, message: denied ? 'User denied Geolocation' : 'Position unavailable' }));
      }
      const [latitude, longitude] = settings.location;
      const coords = { latitude, longitude, accuracy: 1, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
      found(/** @type {any} */ ({ coords, timestamp: Date.now() }));
    });
  let lastWatch = 0;
  /** @type {Geolocation} */
  const geolocation = {
    getCurrentPosition: locate,
    watchPosition(found, failed) {
      locationWatchers.set(++lastWatch, () => locate(found, failed));
      locate(found, failed);
      return lastWatch;
    },
    clearWatch: (id) => void locationWatchers.delete(id),
  };
  const { permissions } = navigator;
  /** @param {PermissionDescriptor} asked */
  const query = async (asked) =>
    /^(geolocation|camera|microphone|notifications)$/.test(asked.name) || !permissions
      ? Object.assign(new EventTarget(), { name: asked.name, state: stateOf(asked.name) })
      : permissions.query(asked);
  Object.defineProperties(navigator, {
    geolocation: { value: geolocation, configurable: true },
    permissions: { value: { query }, configurable: true },
  });
  if (!window.Notification) return;
  const notifications = () => stateOf('notifications').replace('prompt', 'default');
  Object.defineProperties(Notification, {
    permission: { get: notifications, configurable: true },
    requestPermission: { value: async (/** @type {Function} */ callback) => (callback?.(notifications()), notifications()), configurable: true },
  });
}

let clockEmulated = false;

/** Timers and `performance.now()` keep their real pace, so that the page still reacts. */
function emulateClock() {
  clockEmulated = true;
  const NativeDate = Date;
  const realNow = NativeDate.now;
  const current = () => {
    const { time, setAt } = /** @type {NonNullable<Settings['clock']>} */ (settings.clock);
    return NativeDate.parse(time) + (setAt === null ? 0 : realNow() - setAt);
  };
  NativeDate.now = current;
  NativeDate.prototype.constructor = window.Date = new Proxy(NativeDate, {
    construct: (target, args, subclass) => Reflect.construct(target, args.length ? args : [current()], subclass),
    apply: () => new NativeDate(current()).toString(),
  });
  const { prototype } = Intl.DateTimeFormat;
  const { formatToParts } = prototype;
  const nativeFormat = Object.getOwnPropertyDescriptor(prototype, 'format')?.get;
  prototype.formatToParts = function (date) {
    return formatToParts.call(this, date ?? current());
  };
  Object.defineProperty(prototype, 'format', {
    configurable: true,
    get() {
      return (/** @type {unknown} */ date) => nativeFormat?.call(this)(date ?? current());
    },
  });
  const { Temporal } = /** @type {any} */ (window);
  if (!Temporal) return;
  const zoned = (zone = Temporal.Now.timeZoneId()) => Temporal.Now.instant().toZonedDateTimeISO(zone);
  Object.assign(Temporal.Now, { instant: () => Temporal.Instant.fromEpochMilliseconds(current()), zonedDateTimeISO: zoned });
  for (const part of ['DateTime', 'Date', 'Time']) Temporal.Now[`plain${part}ISO`] = (/** @type {string} */ zone) => zoned(zone)[`toPlain${part}`]();
}

commands.configure = (/** @type {Settings} */ next) => {
  const moved = String(next.location) !== String(settings.location);
  settings = next;
  if (document.readyState === 'loading') {
    prepareStorage();
    if (window === top) Object.assign(window, settings.globals);
  }
  if (!devicesEmulated && (settings.location || Object.keys(settings.permissions).length)) emulateDevices();
  if (!clockEmulated && settings.clock) emulateClock();
  if (moved) for (const notify of locationWatchers.values()) notify();
};

/** The engine takes a moment to apply a new viewport. */
commands.resized = async (/** @type {{ width: number, height: number }} */ { width, height }) => {
  for (const start = now(); (innerWidth !== width || innerHeight !== height) && now() - start < 2000; ) await sleep(2);
  noteAction();
  await settle('brief', 100);
};
