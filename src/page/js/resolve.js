// The one resolver: a selector in, its elements out.

/** @typedef {{ maestro: boolean, hidden: boolean, roots: (Document | ShadowRoot)[] }} Search */

const HAS_TEXT = /:has-text\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\)/;
const RELATIONS = /** @type {const} */ (['above', 'below', 'leftOf', 'rightOf']);

/** The parts of a selector list, split at commas outside brackets and quotes. @param {string} css */
function splitSelectorList(css) {
  const parts = [''];
  let depth = 0;
  for (const token of css.match(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|[^]/g) ?? []) {
    depth += Number('(['.includes(token)) - Number(')]'.includes(token));
    if (token === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts;
}

/** CSS, with `:has-text('…')` for a substring in any case. @param {string} css @param {ParentNode[]} scopes @returns {Element[]} */
function findByCss(css, scopes) {
  if (!HAS_TEXT.test(css)) return scopes.flatMap((scope) => [...scope.querySelectorAll(css)]);
  const found = splitSelectorList(css).flatMap((part) => {
    const match = HAS_TEXT.exec(part);
    if (!match) return findByCss(part, scopes);
    const needle = normalize((match[1] ?? match[2]).replace(/\\(.)/g, '$1')).toLowerCase();
    const before = part.slice(0, match.index).replace(/(^|[\s>+~])$/, '$1*');
    const [, compound, rest] = /^([^\s>+~]*)(.*)$/s.exec(part.slice(match.index + match[0].length)) ?? [];
    const holders = findByCss(before + compound, scopes).filter((element) =>
      normalize(element.textContent || shownValue(element)).toLowerCase().includes(needle),
    );
    return rest.trim() ? findByCss(`:scope${rest}`, holders) : holders;
  });
  return [...new Set(found)];
}

/** The elements that the keys which name things pick out. @param {Selector} selector @param {Search} search */
function findNamed(selector, { maestro, hidden, roots }) {
  const { css, testId, id, role, name, text, contains } = selector;
  /** @param {string} attribute @param {string} value */
  const withAttribute = (attribute, value) => queryAll(`[${attribute}]`, roots).filter((one) => one.getAttribute(attribute) === value);
  /** @type {Element[][]} */
  const structural = [];
  if (css !== undefined) {
    try {
      structural.push(findByCss(css, roots));
    } catch {
      throw new StepFailure(`${stringify(css)} is not a valid CSS selector`);
    }
  }
  if (selector.locator) structural.push(locate(selector.locator, hidden));
  if (testId !== undefined) structural.push(withAttribute('data-testid', testId));
  if (id !== undefined && !maestro) structural.push(withAttribute('id', id));

  /** @type {Element[] | undefined} */
  let found = structural.length ? structural.reduce(intersect) : undefined;
  const all = () => found ?? queryAll('*', roots).filter((element) => !element.closest('head, script, style, noscript'));
  if (role !== undefined) found = all().filter((element) => roleOf(element) === role.toLowerCase());
  if (name !== undefined) found = all().filter((element) => nameOf(element) === normalize(name));
  if (id !== undefined && maestro) {
    const fits = maestroMatcher(id);
    found = all().filter((element) => {
      const own = maestroId(element);
      return own !== '' && (fits(own) || fits(own.slice(own.lastIndexOf('/') + 1)));
    });
  }
  if (text !== undefined && maestro) {
    const fits = maestroMatcher(text);
    found = all().filter((element) => {
      const own = maestroText(element);
      return (own !== '' || text === '') && fits(own);
    });
  }
  for (const [wanted, partial] of /** @type {const} */ ([[maestro ? undefined : text, false], [contains, true]])) {
    if (wanted === undefined) continue;
    if (wanted.trim() === '' && found) {
      found = found.filter((element) => partial || !(readableText(element, { limit: 0 }) || shownValue(element)));
      continue;
    }
    const readers = findByText(wanted, roots, { partial, hidden });
    const labels = readers.flatMap((reader) => matchedLabels.get(reader) ?? []);
    found = found ? intersect(found, [...readers, ...labels].flatMap(lineage)) : readers;
  }
  return all();
}

/** @param {Element[]} kept @param {Element[]} others */
function intersect(kept, others) {
  const set = new Set(others);
  return kept.filter((element) => set.has(element));
}

/** @param {Element} element @param {string} value */
function hasValue(element, value) {
  if (is(element, 'select') && chosenLabels(element).includes(normalize(value))) return true;
  if (isField(element)) return element.value === value;
  return roleOf(element) === 'textbox' && readableText(element) === normalize(value);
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
  const parents = (/** @type {Element} */ element) => [element.parentElement, parentOf(element)].flatMap((one) => one ?? []);
  if (childOf) {
    const anchors = find(childOf, search);
    const direct = new Set(anchors);
    found = found.filter((element) =>
      search.maestro ? anchors[0] && anchors[0] !== element && holds(anchors[0], element) : parents(element).some((one) => direct.has(one)),
    );
  }
  if (containsChild) found = intersect(found, find(containsChild, search).flatMap(parents));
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
  if (maestro && found.length > 1) {
    const clickable = (/** @type {Element} */ element) => Number(isField(element) || controlAround(element).matches('a, button, [role], [onclick]'));
    found.sort((a, b) => clickable(b) - clickable(a));
  }
  return found;
}

/** @param {Query} query */
function resolve({ selector, ref, maestro, hidden = false }) {
  matchedLabels = new WeakMap();
  anchorDistances = new WeakMap();
  placed = [];
  if (ref === undefined) return find(selector, { maestro, hidden, roots: searchRoots().roots });
  const element = elementOf(ref);
  return element && (hidden || isShown(element)) ? [element] : [];
}

/** The matches that an action must choose between: one, unless the selector is ambiguous. @param {Element[]} found @param {Query} query */
function contenders(found, { maestro, selector, ref }) {
  // A locator is strict: a hidden twin makes it ambiguous too.
  if (selector.locator && ref === undefined && found.length && Object.keys(selector).length === 1) return locate(selector.locator);
  // Libraries repeat a label, transparent and hidden from assistive technology, to reserve its space.
  const isDecoy = (/** @type {Element} */ element) =>
    element.closest('[aria-hidden=true]') && lineage(element).some((outer) => engineOf(outer).style(outer, 'opacity') === '0');
  const real = found.length > 1 ? found.filter((element) => !isDecoy(element)) : found;
  if (real.length) found = real;
  if (maestro) return found.slice(0, 1);
  const nearest = RELATIONS.some((relation) => selector[relation]) ? anchorDistances.get(found[0]) : undefined;
  return nearest === undefined ? found : found.filter((element) => (anchorDistances.get(element) ?? 0) - nearest < 1e-6);
}
