// Selectors that find an element again.

const PLAIN_NAME = /^[A-Za-z_][\w-]*$/;

/** Short CSS selectors that match the element, best first. @param {Element} element */
function shortSelectors(element) {
  const [id, testId, name] = ['id', 'data-testid', 'name'].map((attribute) => element.getAttribute(attribute) ?? '');
  const tag = PLAIN_NAME.test(element.localName) ? element.localName : '*';
  return [
    PLAIN_NAME.test(id) ? `#${id}` : '',
    /^[\w.:-]+$/.test(testId) ? `[data-testid="${testId}"]` : '',
    /^[\w.:[\]-]+$/.test(name) ? `${tag}[name="${name}"]` : '',
    ...[...element.classList].filter((one) => PLAIN_NAME.test(one)).map((one) => `${tag}.${one}`),
    tag === '*' ? '' : tag,
  ].filter(Boolean);
}

/** Counts the page once, so that naming thousands of elements takes linear time. */
function cssNamer() {
  const { roots } = searchRoots();
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<Element, number>} */
  const positions = new Map();
  for (const element of queryAll('*', roots)) {
    for (const css of shortSelectors(element)) counts.set(css, (counts.get(css) ?? 0) + 1);
    const previous = element.previousElementSibling;
    positions.set(element, ((previous && positions.get(previous)) ?? 0) + 1);
  }
  /** @param {Element} element @returns {string | undefined} */
  const uniqueCss = (element) => {
    const short = shortSelectors(element).find((css) => counts.get(css) === 1);
    const outer = short || !element.parentElement ? undefined : uniqueCss(element.parentElement);
    return outer ? `${outer} > :nth-child(${positions.get(element)})` : short;
  };
  return uniqueCss;
}

/** The steadiest selector that the resolver answers with this element alone. @param {Element} element @returns {Selector | undefined} */
function selectorFor(element) {
  const role = roleOf(element);
  const name = nameOf(element, role);
  const text = name || readableText(element, { limit: 80 });
  const testId = element.getAttribute('data-testid');
  /** @type {Selector[]} */
  const own = [];
  if (testId) own.push({ testId });
  // Frameworks make up ids with digits and colons.
  if (/^[A-Za-z_-]+$/.test(element.id)) own.push({ id: element.id });
  if (text && text.length <= 80) own.push({ text });
  if (role && name) own.push({ role, name });
  if (role && !name) own.push({ role });
  const row = lineage(element).slice(1).find((outer) => containerKind(outer) === 'row');
  const rowCss = row && (is(row, 'tr', 'li') ? row.localName : shortSelectors(row).find((css) => /^\w+\./.test(css)));
  const inRow = rowCss ? own.map((selector) => ({ ...selector, css: `${rowCss}:has-text(${stringify(firstWords(row))}) ${element.localName}` })) : [];
  const hidden = !isShown(element);
  const sure = [...own, ...inRow].find((selector) => {
    const found = resolve({ selector, maestro: false, hidden });
    return found.length === 1 && (found[0] === element || controlAround(found[0]) === element);
  });
  const css = sure ? undefined : cssNamer()(element);
  return css ? { css } : sure;
}

commands.selectorFor = (/** @type {ByRef} */ { ref }) => selectorFor(liveElement(ref));

/** Every match, with a selector of its own. One that CSS cannot single out is given its ref. */
commands.findAll = (/** @type {{ query: Query }} */ { query }) => {
  const found = resolve(query);
  const uniqueCss = found.length ? cssNamer() : undefined;
  return found.map((element) => ({
    selector: uniqueCss?.(element) ?? `e${refOf(element)}`,
    text: shownValue(element) || readableText(element) || nameOf(element),
  }));
};

commands.matches = (/** @type {{ query: Query, limit: number }} */ { query, limit }) => {
  const found = contenders(resolve(query), query);
  return { count: found.length, lines: found.slice(0, limit).map((element) => `e${refOf(element)} ${describe(element)}`) };
};

commands.facts = (/** @type {ByRef & { attribute?: string }} */ { ref, attribute }) => {
  const element = liveElement(ref);
  const field = is(element, 'label') ? (element.control ?? element) : element;
  return {
    values: isField(field) ? [field.value, ...(is(field, 'select') ? chosenLabels(field) : [])] : isEditable(field) ? [readableText(field)] : [],
    password: is(field, 'input') && field.type === 'password',
    enabled: isEnabled(field),
    attribute: attribute ? element.getAttribute(attribute) : undefined,
  };
};
