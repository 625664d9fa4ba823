// The tree of a device's widgets: what each is, and which one of the last look it is.

/** @typedef {{ words?: string, container?: string, shape?: string, question?: string }} Notes */

const CONTROL_ROLES = /^(button|checkbox|combobox|link|radio|slider|switch|tab|textbox)$/;

/** @type {Hierarchy} */
let hierarchy;
/** In document order. @type {Element[]} */
let elements = [];
/** What each element is known by, and what tells it from its twins. @type {Map<Element, { key: string, surroundings: string }>} */
let identities = new Map();
/** Answers that hold until the next look. @type {Map<Element, Notes>} */
let notes = new Map();
let nextRef = 1;

/** @param {string} command @param {string} argumentsJson */
function answer(command, argumentsJson) {
  try {
    return stringify({ value: commands[command](JSON.parse(argumentsJson)) ?? null });
  } catch (error) {
    if (error instanceof StepFailure) return stringify({ failure: error.message });
    throw error;
  }
}

/** @param {Element} element @returns {Notes} */
const notesOn = (element) => notes.get(element) ?? /** @type {Notes} */ (notes.set(element, {}).get(element));

/** The element and all that hold it. @param {Element} element */
function lineage(element) {
  const line = [];
  for (let at = /** @type {Element | undefined} */ (element); at; at = at.parent) line.push(at);
  return line;
}

/** The element and all that it holds. @param {Element} element @returns {Element[]} */
function subtree(element, all = /** @type {Element[]} */ ([])) {
  all.push(element);
  for (const child of element.children) subtree(child, all);
  return all;
}

/** @param {Element} outer @param {Element} inner */
const holds = (outer, inner) => lineage(inner).includes(outer);
/** @param {Element} element */
const parentsOf = (element) => (element.parent ? [element.parent] : []);
const everyElement = () => elements;

/** @param {Bounds} bounds @returns {Box} */
const boxFrom = ({ left, top, right, bottom }) => ({ left, top, right, bottom, width: right - left, height: bottom - top });
/** @param {Element} element */
const boxOf = (element) => boxFrom(element.bounds);
const screenBox = () => boxFrom({ left: 0, top: 0, right: hierarchy.width, bottom: hierarchy.height });

/** It has no area if they do not meet. @param {Bounds} a @param {Bounds} b */
function overlap(a, b) {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return boxFrom({ left, top, right: Math.max(left, Math.min(a.right, b.right)), bottom: Math.max(top, Math.min(a.bottom, b.bottom)) });
}

/** @param {Box} box */
const areaOf = ({ width, height }) => width * height;
/** The part that neither the screen's edge nor a list's cuts off. @param {Element} element */
const shownBox = (element) => lineage(element).reduce((box, outer) => (outer === element || outer.scrollable ? overlap(box, outer.bounds) : box), screenBox());
/** @param {Element} element */
const isShown = (element) => element.visible && areaOf(overlap(element.bounds, screenBox())) > 0;
/** Maestro's meaning of visible. @param {Element} element */
const isOnScreen = (element) => isShown(element) && shareOf(element, shownBox(element)) >= 0.1;
/** How much of it a part is. One that is larger than the screen is whole when it fills it. @param {Element} element @param {Box} part */
function shareOf(element, part) {
  const { width, height } = boxOf(element);
  return areaOf(part) / (Math.min(width, hierarchy.width) * Math.min(height, hierarchy.height));
}

/** @param {Element} element */
const isEditable = (element) => element.role === 'textbox';
/** @param {Element} element */
const isControl = (element) => CONTROL_ROLES.test(element.role) || (element.clickable && !element.scrollable && element.role !== 'list');
/** The control that a tap on `element` works. @param {Element} element */
const controlAround = (element) => lineage(element).find(isControl) ?? element;
/** @param {Element} element */
const isClickable = (element) => isControl(controlAround(element));
/** @param {Element} element */
const isEnabled = (element) => element.enabled && controlAround(element).enabled;
/** What is checked by a tap on the element. @param {Element} element */
const checkableOf = (element) => lineage(element).find((outer) => outer.checked !== null);
/** @param {Element} element */
const isChecked = (element) => checkableOf(element)?.checked ?? undefined;
/** @param {Element} element */
const isFocused = (element) => element.focused || controlAround(element).focused;
/** @param {Element} element */
const isSelected = (element) => element.selected || controlAround(element).selected;
/** @param {Element} element */
const roleOf = (element) => element.role || (isControl(element) ? 'clickable' : '');

/** @param {Element} element */
const holdsValue = (element) => /^(textbox|combobox|slider)$/.test(element.role);
/** What a field shows as its value. A password shows nothing. @param {Element} element */
const shownValue = (element) => (holdsValue(element) && !element.password ? element.text : '');
/** What the element itself says. @param {Element} element */
const ownText = (element) => normalize((element.password ? '' : element.text) || element.label || element.hint);
/** @type {(element: Element, options?: object) => string} */
const readableText = (element) => [...new Set(subtree(element).filter(isShown).map(ownText))].filter(Boolean).join(' ');

/** @param {Element} element */
function nameOf(element, role = roleOf(element)) {
  const caption = role === 'textbox' || shownValue(element) ? normalize(element.label || element.hint) : ownText(element);
  return caption || (isControl(element) ? normalize(element.children.map((child) => readableText(child)).join(' ')) : '');
}

/** The id without its package. iOS gives the label as the id of an element that has none. @param {Element} element */
const shortId = ({ id, label }) => (id === label ? '' : id.replace(/^[\w.]+:id\//, ''));
/** @param {Element} element */
const handleOf = (element) => (shortId(element) ? `#${normalize(shortId(element))}` : '');

/** The first text in an element, its buttons and fields aside. @param {Element} element @returns {string} */
function firstWords(element) {
  const known = notesOn(element);
  if (known.words === undefined) {
    known.words = /^(button|textbox)$/.test(element.role) ? '' : isShown(element) ? ownText(element) : '';
    if (element.role !== 'button' && !isEditable(element)) for (const child of element.children) known.words ||= firstWords(child);
  }
  return known.words;
}

/** @param {Element} element */
const shapeOf = (element) => (notesOn(element).shape ??= [element, ...element.children].map(({ kind }) => kind).join());

/** Empty for an element that is no container of note. @param {Element} element @returns {string} */
function containerKind(element) {
  const isRow = () => {
    if (!element.parent || element.children.length === 0 || !firstWords(element)) return false;
    if (element.parent.role === 'list') return true;
    // A card of a plain layout is known by a neighbour like it.
    const hasControl = element.children.length > 1 && element.children.some(isControl);
    return hasControl && element.parent.children.some((other) => other !== element && shapeOf(other) === shapeOf(element));
  };
  return (notesOn(element).container ??= /^(dialog|list)$/.test(element.role) ? element.role : isRow() ? 'row' : '');
}

/** @param {Element} element @param {string} kind */
const containerName = (element, kind) => (kind === 'list' ? normalize(element.label) : firstWords(element));

/** Refs are never reused. @param {Element} element */
const refOf = (element) => (element.ref ??= nextRef++);
/** @param {number} ref */
const elementOf = (ref) => elements.find((element) => element.ref === ref);

/** @param {number} ref */
function liveElement(ref) {
  const element = elementOf(ref);
  if (!element) throw new StepFailure(`e${ref} has left the screen`);
  return element;
}

/** Fills in `parent` and `children` from the depths. */
function link() {
  /** @type {Element[]} */
  const open = [];
  for (const element of elements) {
    Object.assign(element, { localName: element.kind, parent: open[element.depth - 1], children: [] });
    element.parent?.children.push(element);
    open[element.depth] = element;
  }
  notes = new Map();
}

/** Jetpack Compose marks a button by an empty child of that class. @param {Element} element */
function takeRoleOfMarker(element) {
  const marker = element.clickable && !element.role && element.children.find((child) => child.role === 'button' && !child.clickable && !ownText(child));
  if (marker) [element.role, marker.role] = ['button', ''];
}

/** The next dialog has the same buttons and title, and asks another question. @param {Element} dialog */
const questionOf = (dialog) => (notesOn(dialog).question ??= subtree(dialog).filter((one) => one.role === 'text').map(ownText).slice(0, 3).join());

/** @param {Element} element */
function identify(element) {
  const container = lineage(element).find((outer) => /^(row|dialog)$/.test(containerKind(outer)));
  const place = container && (containerKind(container) === 'dialog' ? questionOf(container) : firstWords(container));
  // What a field holds changes, and so does the caption of a switch.
  const says = isEditable(element) || (element.checked !== null && element.id) ? '' : isControl(element) ? nameOf(element) : ownText(element);
  const surroundings = lineage(element).slice(1).map(firstWords).find(Boolean) ?? '';
  return { key: stringify([hierarchy.app, element.kind, element.id, says, place]), surroundings };
}

/** @param {Map<Element, { key: string }>} known */
const byKey = (known) => Map.groupBy(known.keys(), (element) => known.get(element)?.key);

/** A dump gives no identity, so an element is taken for an earlier one only when nothing else could be. */
commands.load = (/** @type {Hierarchy} */ next) => {
  hierarchy = next;
  elements = /** @type {Element[]} */ (next.widgets);
  link();
  elements.forEach(takeRoleOfMarker);
  const now = new Map(elements.map((element) => [element, identify(element)]));
  const earlier = byKey(identities);
  /** @type {Map<Element, Element>} */
  const same = new Map();
  for (const [key, twins] of byKey(now)) {
    const before = earlier.get(key) ?? [];
    /** @param {Element} twin @param {number} index */
    const stays = (twin, index) =>
      isEditable(twin) || (identities.get(before[index])?.surroundings === now.get(twin)?.surroundings && stringify(before[index].bounds) === stringify(twin.bounds));
    if (before.length === twins.length && (twins.length === 1 || twins.every(stays))) twins.forEach((twin, index) => same.set(twin, before[index]));
  }
  identities = new Map([...now].map(([element, identity]) => [Object.assign(same.get(element) ?? element, element), identity]));
  elements = [...identities.keys()];
  link();
};

commands.app = () => hierarchy.app;
