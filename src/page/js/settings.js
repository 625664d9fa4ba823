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
