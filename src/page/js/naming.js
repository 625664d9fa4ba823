// What the keys of a selector mean on a page. `resolve.js` does the rest.

/** @typedef {{ maestro: boolean, hidden: boolean, roots: (Document | ShadowRoot)[] }} Search */

const HAS_TEXT = /:has-text\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\)/;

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
    const needle = comparable((match[1] ?? match[2]).replace(/\\(.)/g, '$1')).toLowerCase();
    const before = part.slice(0, match.index).replace(/(^|[\s>+~])$/, '$1*');
    const [, compound, rest] = /^([^\s>+~]*)(.*)$/s.exec(part.slice(match.index + match[0].length)) ?? [];
    const holders = findByCss(before + compound, scopes).filter((element) =>
      comparable(element.textContent || shownValue(element)).toLowerCase().includes(needle),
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
  if (name !== undefined) {
    const bearers = new Set(all().filter((element) => comparable(nameOf(element)) === comparable(name)));
    // An icon and the link that takes its name count once, as the link.
    found = [...bearers].filter((element) => controlAround(element) === element || !bearers.has(controlAround(element)));
  }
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

/** @param {Element} element @param {string} value */
function hasValue(element, value) {
  if (is(element, 'select') && chosenLabels(element).map(comparable).includes(comparable(value))) return true;
  if (isField(element)) return composed(element.value) === composed(value);
  return roleOf(element) === 'textbox' && comparable(readableText(element)) === comparable(value);
}

/** @param {Element} element */
const whyValueDiffers = (element) =>
  isField(element) && !(is(element, 'input') && element.type === 'password') ? `its value is ${quote(element.value)}` : 'its value differs';

/** @param {Query} query @returns {Search} */
function beginSearch({ ref, maestro, hidden = false }) {
  matchedLabels = new WeakMap();
  return { maestro, hidden, roots: ref === undefined ? searchRoots().roots : [] };
}

const everyElement = () => queryAll('*');

/** @param {Element} element */
const parentsOf = (element) => [element.parentElement, parentOf(element)].flatMap((one) => one ?? []);

/** @param {Element} element */
const isClickable = (element) => isField(element) || controlAround(element).matches('a, button, [role], [onclick]');

/** What a selector that matched nothing may have been meant for. @param {Element} element @param {boolean} byHandle */
function nearTextsOf(element, byHandle) {
  if (element.matches(TEXTLESS) && !isField(element)) return [];
  const attributes = byHandle ? ['id', 'data-testid', 'name'] : ['aria-label', 'alt', 'placeholder', 'title'];
  return [...attributes.map((attribute) => element.getAttribute(attribute)), byHandle ? '' : maestroText(element)];
}

/** The matches that count when an action needs just one. @param {Element[]} found @param {Query} query */
function rivalsAmong(found, { selector, ref }) {
  // A locator is strict: a hidden twin makes it ambiguous too.
  if (selector.locator && ref === undefined && found.length && Object.keys(selector).length === 1) return locate(selector.locator);
  // Libraries repeat a label, transparent and hidden from assistive technology, to reserve its space.
  const isDecoy = (/** @type {Element} */ element) =>
    element.closest('[aria-hidden=true]') && lineage(element).some((outer) => engineOf(outer).style(outer, 'opacity') === '0');
  const real = found.length > 1 ? found.filter((element) => !isDecoy(element)) : found;
  return real.length ? real : found;
}
