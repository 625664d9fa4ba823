// The globals of flow scripts. runtime.rs calls setUp once for each flow.

/**
 * @typedef {object} Host
 * @property {(name: string) => string | undefined} variable
 * @property {(question: string) => string} ask A `Question` as JSON, answered as JSON.
 * @property {(name: string) => string | undefined} fake
 * @property {() => number} random From the flow's seed.
 *
 * @typedef {object} HttpOptions
 * @property {string} [method]
 * @property {Record<string, unknown>} [headers]
 * @property {unknown} [body]
 * @property {Record<string, unknown>} [multipartForm]
 */

/** Lists and plain objects become JSON. @param {unknown} value */
function toText(value) {
  const prototype = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  const isData = Array.isArray(value) || prototype === Object.prototype || prototype === null;
  try {
    return (isData ? JSON.stringify(value) : String(value)).toWellFormed();
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** @param {Record<string, unknown>} object @param {(value: unknown) => unknown} convert */
function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));
}

/** @param {(question: unknown) => unknown} ask */
function makeHttp(ask) {
  /** @param {unknown} part */
  const toPart = (part) => (typeof part === "object" && part !== null && "filePath" in part ? part : toText(part));
  /** @param {string} [fixedMethod] */
  const sender =
    (fixedMethod) =>
    (/** @type {unknown} */ url, /** @type {HttpOptions} */ { method, headers, body, multipartForm } = {}) =>
      ask({
        http: {
          method: fixedMethod ?? method ?? "GET",
          url: String(url),
          headers: mapValues(headers ?? {}, toText),
          body: body === undefined || body === null ? null : toText(body),
          multipartForm: multipartForm && mapValues(multipartForm, toPart),
        },
      });
  return { get: sender("GET"), post: sender("POST"), put: sender("PUT"), delete: sender("DELETE"), request: sender() };
}

/** @param {Host} host */
function makeFaker(host) {
  /** @param {number} min @param {number} max Never reached, unless it is `min`. */
  const between = (min, max) => Number(min) + Math.floor(Math.random() * (max - min));
  /** @param {number} count */
  const digits = (count) => Array.from({ length: count }, () => between(0, 10)).join("");
  /** @type {Record<string, (...args: number[]) => unknown>} */
  const numbers = {
    "number.numberBetween": between,
    "number.randomDigit": () => between(0, 10),
    "number.randomDigitNotZero": () => between(1, 10),
    "number.digit": () => digits(1),
    "number.digits": digits,
    "number.positive": () => between(1, 2 ** 31),
    "number.randomNumber": (count = 9) => between(10 ** (count - 1), 10 ** count),
    "number.randomDouble": (places, min, max) => Number((min + Math.random() * (max - min)).toFixed(places)),
  };
  /** @param {string} name @param {unknown[]} args */
  const call = (name, args) => {
    const value = numbers[name]?.(...args.map(Number)) ?? (args.length === 0 ? host.fake(name) : undefined);
    if (value !== undefined && !Number.isNaN(value)) return value;
    throw new Error(
      `faker does not support ${name}(${args.join(", ")}); it has the common calls of name, address, internet and number`,
    );
  };
  /** @param {string} group */
  const calls = (group) =>
    new Proxy({}, { get: (_, name) => (/** @type {unknown[]} */ ...args) => call(`${group}.${String(name)}`, args) });
  /** @param {string} text Such as `#{number.numberBetween '1' '10'}`. */
  const expression = (text) =>
    text.replace(/#\{(\w)([\w.]*)([^}]*)\}/g, (_, initial, name, /** @type {string} */ args) => {
      const values = [...args.matchAll(/'([^']*)'/g)].map((match) => match[1]);
      return String(call(initial.toLowerCase() + name, values));
    });
  return new Proxy({}, { get: (_, name) => (name === "expression" ? expression : () => calls(String(name))) });
}

/** @param {Host} host */
// oxlint-disable-next-line no-unused-vars
function setUp(host) {
  /** @param {unknown} question */
  const ask = (question) => JSON.parse(host.ask(JSON.stringify(question))) ?? undefined;
  /** @param {unknown[]} values */
  const log = (...values) => void ask({ log: values.map(toText).join(" ") });
  /** The rounding first drops the error that makes 0.07 * 100 more than 7. @param {number} fraction */
  const percent = (fraction) => `${Math.ceil(Number((fraction * 100).toFixed(9)))}%`;

  /** A variable of the same name hides one of these. @type {Record<string, unknown>} */
  const helpers = {
    console: { log, info: log, warn: log, error: log, debug: log },
    faker: makeFaker(host),
    http: makeHttp(ask),
    json: (/** @type {string} */ text) => JSON.parse(text),
    maestro: {
      get platform() {
        return ask("platform");
      },
      get copiedText() {
        return ask("copiedText");
      },
    },
    relativePoint: (/** @type {number} */ x, /** @type {number} */ y) => `${percent(x)},${percent(y)}`,
    totp: (/** @type {unknown} */ secret, /** @type {object} */ options = {}) => ask({ totp: { ...options, secret: String(secret ?? "") } }),
    get response() {
      return ask("response");
    },
  };

  /** What this script has assigned to variables. It is forgotten when the next begins. @type {Map<string, unknown>} */
  const assigned = new Map();
  /** @type {string | undefined} */
  let unset;

  // Every name that is not a real global ends here, so an undeclared one reads as undefined.
  /** @type {ProxyHandler<Record<string, unknown>>} */
  const lookUp = {
    has: () => true,
    get(known, name) {
      if (typeof name === "symbol") return undefined;
      if (assigned.has(name)) return assigned.get(name);
      const value = host.variable(name) ?? known[name];
      if (value === undefined) unset = name;
      return value;
    },
    set(known, name, value) {
      if (typeof name === "string" && host.variable(name) !== undefined) assigned.set(name, value);
      else Object.defineProperty(known, name, { value, writable: true, configurable: true });
      return true;
    },
  };

  Math.random = host.random;
  Object.assign(globalThis, { output: {} });
  Object.defineProperty(globalThis, "__airstep", {
    value: {
      begin() {
        assigned.clear();
        unset = undefined;
      },
      /** @param {unknown} value */
      end: (value) => ({ text: value === undefined ? undefined : toText(value), unset }),
    },
  });
  Object.setPrototypeOf(globalThis, new Proxy(helpers, lookUp));
}
