// What the keys of a selector mean on a device. `resolve.js` does the rest.

/** A password's dots are no text, but an empty field of an older Android gives its hint there. @param {Element} element */
const textsOf = ({ text, hint, label }) => [text, hint, label].filter(Boolean);
/** @param {Element} element */
const maestroText = (element) => element.text;
/** @param {Element} element @param {string} value */
const hasValue = (element, value) => holdsValue(element) && composed(element.text) === composed(value);
/** @param {Element} element */
const whyValueDiffers = (element) => (shownValue(element) ? `its value is ${quote(shownValue(element))}` : 'its value differs');
/** @param {Element} element @param {boolean} byHandle */
const nearTextsOf = (element, byHandle) => (byHandle ? [shortId(element)] : [ownText(element), element.label, element.hint]);
/** @param {Element} element */
const whyHidden = (element) => (element.visible ? 'it lies outside the screen' : 'it is scrolled away or covered');
/** @param {Query} query @returns {Search} */
const beginSearch = ({ maestro, hidden = false }) => ({ maestro, hidden });

/** The elements that the keys which name things pick out. @param {Selector} selector @param {Search} search */
function findNamed({ css, locator, testId, id, role, name, text, contains }, { maestro, hidden }) {
  if (css !== undefined || locator) {
    throw new StepFailure(`\`${locator ? 'locator' : 'css'}\` needs a browser; on a device, name an element by text, id, role or ref`);
  }
  let found = elements;
  for (const [wanted, isPattern] of /** @type {const} */ ([[testId, false], [id, maestro]])) {
    if (wanted === undefined) continue;
    const fits = isPattern ? maestroMatcher(wanted) : (/** @type {string} */ own) => own === wanted;
    found = found.filter((element) => element.id !== '' && (fits(element.id) || fits(element.id.slice(element.id.lastIndexOf('/') + 1))));
  }
  if (role !== undefined) found = found.filter((element) => roleOf(element) === role.toLowerCase());
  if (name !== undefined) found = found.filter((element) => comparable(nameOf(element)) === comparable(name));
  if (text !== undefined && maestro) {
    const fits = maestroMatcher(text);
    found = found.filter((element) => (text === '' ? element.text === '' : textsOf(element).some(fits)));
  }
  for (const [wanted, partial] of /** @type {const} */ ([[maestro ? undefined : text, false], [contains, true]])) {
    if (wanted === undefined) continue;
    const needle = comparable(wanted);
    const fits = (/** @type {string} */ own) => (partial ? comparable(own).includes(needle) : comparable(own) === needle);
    const readers = deepest(elements.filter((element) => (hidden || isShown(element)) && textsOf(element).some(fits)));
    if (found === elements) found = readers;
    else found = needle ? intersect(found, readers.flatMap(lineage)) : found.filter((element) => partial || !element.text);
  }
  return [...found];
}

/** A caption that stands beside the control of that name counts once, as the control. @type {(found: Element[], query: Query) => Element[]} */
const rivalsAmong = (found) => found.filter((element) => isControl(element) || !found.some((other) => isControl(other) && other.parent === element.parent && other.label && other.label === ownText(element)));

/** The steadiest selector that the resolver answers with this element alone. */
commands.selectorFor = (/** @type {{ ref: number }} */ { ref }) => {
  const element = liveElement(ref);
  const [role, name, row] = [roleOf(element), nameOf(element), lineage(element).find((outer) => containerKind(outer) === 'row')];
  const text = isEditable(element) ? name : ownText(element) || firstWords(element);
  /** @type {Selector[]} */
  const own = [{ id: shortId(element) }, { text }, name ? { role, name } : { role }].filter((selector) => Object.values(selector).every(Boolean));
  const anchor = row && { text: firstWords(row) };
  const anchored = anchor ? own.flatMap((selector) => [{ ...selector, rightOf: anchor }, { ...selector, leftOf: anchor }]) : [];
  const search = (/** @type {Selector} */ selector) => resolve({ selector, maestro: false });
  const counted = own.flatMap((selector) => search(selector).map((_, index, all) => ({ ...selector, index, of: all.length })));
  const pinpoints = (/** @type {Selector} */ selector) => {
    const found = contenders(search(selector), { selector, maestro: false });
    return found.length === 1 && (found[0] === element || controlAround(found[0]) === element);
  };
  return [...own, ...anchored, ...counted].find(pinpoints);
};

commands.candidates = (/** @type {{ query: Query }} */ { query }) => candidatesFor(query, resolve(query));

commands.facts = (/** @type {{ ref: number }} */ { ref }) => {
  const element = liveElement(ref);
  return { values: holdsValue(element) ? [element.text] : [], password: element.password, enabled: isEnabled(element) };
};

commands.textOf = (/** @type {{ ref: number }} */ { ref }) => {
  const element = liveElement(ref);
  return (element.password ? '' : element.text) || element.hint || element.label || readableText(element);
};

commands.read = (/** @type {{ query?: Query }} */ { query }) =>
  (query ? resolve(query) : elements.slice(0, 1)).map((element) => subtree(element).filter(isShown).map(ownText).filter(Boolean).join('\n'));
