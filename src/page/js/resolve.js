// The one resolver: a selector in, its elements out.
// It runs on a page and on a device's hierarchy. Each brings its own `naming.js`, and its own words for an element's state.

const RELATIONS = /** @type {const} */ (['above', 'below', 'leftOf', 'rightOf']);

/** Drops each element that holds another of the list. @param {Element[]} elements */
function deepest(elements) {
  if (elements.length < 2) return elements;
  const outer = new Set(elements.flatMap((element) => lineage(element).slice(1)));
  return elements.filter((element) => !outer.has(element));
}

/** @param {Element[]} kept @param {Element[]} others */
function intersect(kept, others) {
  const set = new Set(others);
  return kept.filter((element) => set.has(element));
}

/** @param {Element} element @param {Selector} selector */
function fitsState(element, { value, enabled, checked, focused, selected, width, height, tolerance = 0, traits = [] }) {
  if (value !== undefined && !hasValue(element, value)) return false;
  if (enabled !== undefined && isEnabled(element) !== enabled) return false;
  if (checked !== undefined && Boolean(isChecked(element)) !== checked) return false;
  if (focused !== undefined && isFocused(element) !== focused) return false;
  if (selected !== undefined && isSelected(element) !== selected) return false;
  if (width !== undefined && Math.abs(Math.round(boxOf(element).width) - width) > tolerance) return false;
  if (height !== undefined && Math.abs(Math.round(boxOf(element).height) - height) > tolerance) return false;
  return traits.every((trait) => {
    if (trait !== 'square') return maestroText(element).length > (trait === 'text' ? 0 : 200);
    const box = boxOf(element);
    return Math.abs(1 - box.width / box.height) <= 0.03;
  });
}

/** @param {typeof RELATIONS[number]} relation @param {Box} box @param {Box} anchor @param {boolean} maestro */
function liesBeside(relation, box, anchor, maestro) {
  // Edges that touch differ by rounding.
  const slack = 0.5;
  switch (relation) {
    case 'above': return maestro ? box.top < anchor.top : box.bottom <= anchor.top + slack;
    case 'below': return maestro ? box.top > anchor.top : box.top >= anchor.bottom - slack;
    case 'leftOf': return maestro ? box.left < anchor.left : box.right <= anchor.left + slack;
    case 'rightOf': return maestro ? box.left > anchor.left : box.left >= anchor.right - slack;
  }
}

/** The gap between two boxes, with the gap between their centres to break ties. @param {Box} a @param {Box} b */
function distance(a, b) {
  const gap = Math.hypot(Math.max(0, a.left - b.right, b.left - a.right), Math.max(0, a.top - b.bottom, b.top - a.bottom));
  return gap + Math.hypot(a.left + a.right - b.left - b.right, a.top + a.bottom - b.top - b.bottom) / 2000;
}

/** How far each element of the last search lay from its anchor. @type {WeakMap<Element, number>} */
let anchorDistances = new WeakMap();
/** Anchors and matches whose position the last search relied on. @type {Element[]} */
let placed = [];

/** @param {Element[]} found @param {Selector} selector @param {Search} search */
function keepRelated(found, selector, search) {
  const { childOf, containsChild, containsDescendants = [] } = selector;
  if (childOf) {
    const anchors = find(childOf, search);
    const direct = new Set(anchors);
    found = found.filter((element) =>
      search.maestro ? anchors[0] && anchors[0] !== element && holds(anchors[0], element) : parentsOf(element).some((one) => direct.has(one)),
    );
  }
  if (containsChild) found = intersect(found, find(containsChild, search).flatMap(parentsOf));
  for (const inner of containsDescendants) {
    found = intersect(found, find(inner, search).flatMap((element) => lineage(element).slice(1)));
  }
  const distances = new Map();
  for (const relation of RELATIONS) {
    const anchor = selector[relation];
    if (!anchor || search.hidden) continue;
    const anchors = find(anchor, search);
    const boxes = anchors.map(boxOf);
    if (anchors.length && found.length) placed = placed.concat(anchors, found);
    found = found.filter((element) => {
      const box = boxOf(element);
      const beside = boxes.filter((other) => liesBeside(relation, box, other, search.maestro));
      const nearest = beside.reduce((least, other) => Math.min(least, distance(box, other)), Infinity);
      distances.set(element, (distances.get(element) ?? 0) + nearest);
      return beside.length > 0;
    });
  }
  if (!distances.size) return found;
  for (const element of found) anchorDistances.set(element, distances.get(element));
  return found.sort((a, b) => distances.get(a) - distances.get(b));
}

/** @param {Selector} selector @param {Search} search @returns {Element[]} */
function find(selector, search) {
  const { maestro, hidden } = search;
  let found = findNamed(selector, search);
  if (!hidden) found = found.filter(maestro ? isOnScreen : isShown);
  found = found.filter((element) => fitsState(element, hidden ? { ...selector, width: undefined, height: undefined } : selector));
  const { text, contains, id, testId, css, role, name } = selector;
  const unnamed = [text, contains, id, testId, css, role, name, selector.locator].every((key) => key === undefined);
  const holdsOthers = selector.containsChild || selector.containsDescendants?.length || selector.width || selector.height;
  if ((maestro || unnamed) && !(unnamed && holdsOthers)) found = deepest(found);
  found = keepRelated(found, selector, search);
  if (unnamed && selector.containsDescendants?.length) found = deepest(found);

  if (selector.of !== undefined && found.length !== selector.of) return hidden ? found : [];
  if (selector.index !== undefined && !hidden) {
    if (found.length > 1) placed = placed.concat(found);
    const boxes = new Map(found.map((element) => [element, boxOf(element)]));
    const edge = (/** @type {Element} */ element, /** @type {'top' | 'left'} */ side) => Math.round(boxes.get(element)?.[side] ?? 0);
    const chosen = found.sort((a, b) => edge(a, 'top') - edge(b, 'top') || edge(a, 'left') - edge(b, 'left')).at(selector.index);
    return chosen ? [chosen] : [];
  }
  if (maestro) found.sort((a, b) => Number(isClickable(b)) - Number(isClickable(a)));
  return found;
}

/** @param {Query} query */
function resolve(query) {
  const { selector, ref, hidden } = query;
  const search = beginSearch(query);
  anchorDistances = new WeakMap();
  placed = [];
  if (ref === undefined) return find(selector, search);
  const element = elementOf(ref);
  return element && (hidden || isShown(element)) ? [element] : [];
}

/** The matches that an action must choose between: one, unless the selector is ambiguous. @param {Element[]} matches @param {Query} query */
function contenders(matches, query) {
  const { maestro, selector } = query;
  const found = rivalsAmong(matches, query);
  if (maestro) return found.slice(0, 1);
  const nearest = RELATIONS.some((relation) => selector[relation]) ? anchorDistances.get(found[0]) : undefined;
  return nearest === undefined ? found : found.filter((element) => (anchorDistances.get(element) ?? 0) - nearest < 1e-6);
}
