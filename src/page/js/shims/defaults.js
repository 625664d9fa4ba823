// Lets a shim supply an event's default action: after the page's listeners, unless they prevented it.

/** @type {Map<string, ((event: any, target: Element) => boolean | void)[]>} */
const defaultActions = new Map();
/** Events on their way whose default action has yet to run. @type {WeakMap<Event, Element>} */
const awaitingDefault = new WeakMap();

/** @param {Event} event */
function runDefault(event) {
  const target = awaitingDefault.get(event);
  awaitingDefault.delete(event);
  if (!target || event.defaultPrevented) return;
  if (defaultActions.get(event.type)?.some((action) => action(event, target))) event.preventDefault();
}

/**
 * An action that returns true has replaced the engine's own.
 * @template {keyof WindowEventMap} T
 * @param {T} type @param {(event: WindowEventMap[T], target: Element) => boolean | void} action
 */
function defaultAction(type, action) {
  if (!defaultActions.has(type)) {
    defaultActions.set(type, []);
    addEventListener(type, (event) => {
      const [target] = event.composedPath();
      // A key event made by a script does nothing in any browser.
      if (!isElement(target) || (type.startsWith('key') && !isFromUser(event))) return;
      awaitingDefault.set(event, target);
      // Added anew, so that it comes after the page's own listeners on the window.
      removeEventListener(type, runDefault);
      addEventListener(type, runDefault);
    }, true);
  }
  defaultActions.get(type)?.push(action);
}

/** Events that an engine's script sends in the user's name. @type {WeakSet<Event>} */
const userEvents = new WeakSet();

/** @param {Event} event */
const isFromUser = (event) => event.isTrusted || userEvents.has(event);

// A stopped event never reaches the window. Microtasks run as soon as the listener that stopped it returns.
for (const name of /** @type {const} */ (['stopPropagation', 'stopImmediatePropagation'])) {
  const stop = Event.prototype[name];
  Event.prototype[name] = function () {
    if (awaitingDefault.has(this)) queueMicrotask(() => runDefault(this));
    stop.call(this);
  };
}

/** Adds what a prototype lacks, as the engine's own members would be. @template T @param {T} prototype @param {ThisType<any> & object} members */
function supply(prototype, members) {
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(members))) {
    if (!(name in /** @type {object} */ (prototype))) Object.defineProperty(prototype, name, descriptor);
  }
}

/** @param {KeyboardEvent} event */
const isPlainKey = (event) => !event.ctrlKey && !event.altKey && !event.metaKey;
