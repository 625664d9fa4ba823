// Lightpanda's answers where they differ from Chromium's.

/** What the current step asks for. @type {{ query?: Query, offset?: Offset }} */
let asked = {};
for (const name of ['look', 'explain', 'inView']) {
  const command = commands[name];
  commands[name] = (args) => command((asked = args));
}

/** The keys that a selector uses, with those of the selectors inside it. @param {object} selector @returns {string[]} */
const keysIn = (selector) =>
  Object.entries(selector).flatMap(([key, value]) => (value && typeof value === 'object' ? [key, ...keysIn(value)] : value === null ? [] : [key]));

/** @param {RegExp} keys */
const asksFor = (keys) => keysIn(asked.query?.selector ?? {}).some((key) => keys.test(key));

engine.style = (element, property) => styledOf(element).get(property);
engine.hasArea = (element) => hasBoxArea(styledOf(element));
engine.savesLinks = false;
engine.nextFrame = () => NativePromise.resolve();
engine.busy = () => (motionCheckDue ? 'a transition' : undefined);
engine.animations = () => [...runningMotions].map(({ target, property, end }) => ({ target, property, left: end - now() }));

/** @param {Element} element @returns {number} */
function positionInDocument(element) {
  if (!styleMemos.has(document)) styleMemos.set(document, new Map([...document.querySelectorAll('*')].map((one, at) => [one, at])));
  return styleMemos.get(document).get(element) ?? 0;
}

engine.rect = (element) => {
  // Only a step that asks where things are is worth a sketch. The doubts need to know what it compared.
  if (!asksFor(/^(index|above|below|leftOf|rightOf|width|height|traits)$/)) return inventedRect.call(element);
  const sketched = sketchOf(element);
  if (sketched) styleMemos.set(asked, (styleMemos.get(asked) ?? new Set()).add(element));
  return sketched ? new DOMRect(sketched.left, sketched.top, sketched.width, sketched.height) : new DOMRect(0, positionInDocument(element), 1, 1);
};

engine.setState = (element, _, open) => {
  shownPopovers[open ? 'add' : 'delete'](element);
  exposeStates();
  forgetStyles();
};

engine.aimWithoutLayout = (element) => {
  const blocked = blockerOf(element);
  if (blocked) return blocked;
  aimedLine = lineage(pointerTarget(element)?.element ?? element);
  const frame = friendlyFrame();
  return (frame && engineOf(frame).aimWithoutLayout?.(frame)) ?? { x: 0, y: 0 };
};

engine.doubt = (element, aspect) =>
  aspect === 'keys' && is(element, 'input') && PICKED_TYPES.test(element.type) ? `typing into a field of type ${element.type}` : undefined;

const { focus: commonFocus, configure: commonConfigure, resized: commonResized } = commands;

commands.focus = (args) => {
  dropLostFocus();
  const focused = focusedElement();
  return Object.assign(commonFocus(args) ?? {}, is(focused, 'iframe') && { frame: placeOfFrame(focused) });
};

commands.configure = (args) => {
  commonConfigure(args);
  announceMedia();
};

commands.resized = async (args) => {
  await commonResized(args);
  announceMedia();
};

// The shims' own listeners are in place, so any more are the page's.
trackListeners();
