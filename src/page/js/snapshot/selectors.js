// Selectors that find an element again.

const PLAIN_NAME = /^[A-Za-z_][\w-]*$/;
/** Frameworks make up ids with digits and colons. */
const STEADY_ID = /^[A-Za-z_-]+$/;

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

/**
 * Selectors that may find the element, those that read best first. `anchor` is a text that it is to the right of.
 * @param {Element} element @returns {Generator<{ selector: Selector, basis: string, anchor?: string }>}
 */
function* proposalsFor(element) {
  const role = roleOf(element);
  const name = nameOf(element, role);
  const text = name || readableText(element, { limit: 80 });
  const testId = element.getAttribute('data-testid');
  /** @type {{ selector: Selector, basis: string }[]} */
  const own = [];
  if (testId) own.push({ selector: { testId }, basis: 'testId' });
  if (STEADY_ID.test(element.id)) own.push({ selector: { id: element.id }, basis: 'id' });
  if (text && text.length <= 80) own.push({ selector: { text }, basis: 'text' });
  if (role) own.push(name ? { selector: { role, name }, basis: 'name' } : { selector: { role }, basis: 'role' });
  yield* own;

  const outer = lineage(element).slice(1);
  const row = outer.find((one) => containerKind(one) === 'row');
  const rowCss = row && (is(row, 'tr', 'li') ? row.localName : shortSelectors(row).find((css) => /^\w+\./.test(css)));
  const ownCss = shortSelectors(element).filter((css) => /^\w+\./.test(css)).map((css) => ({ css }));
  if (row && rowCss) {
    const within = `${rowCss}:has-text(${stringify(firstWords(row))})`;
    for (const { selector } of own) yield { selector: { ...selector, css: `${within} ${element.localName}` }, basis: 'row' };
    for (const { css } of ownCss) yield { selector: { css: `${within} ${css}` }, basis: 'row' };
  }
  if (row && !engine.aimWithoutLayout) for (const { selector } of own) yield { selector, basis: 'anchor', anchor: firstWords(row) };
  for (const key of ['name', 'href']) {
    const value = element.getAttribute(key);
    if (value && value !== '#' && value.length <= 80) yield { selector: { css: `${element.localName}[${key}=${stringify(value)}]` }, basis: 'attribute' };
  }
  const scopes = outer.flatMap((one) => {
    const handle = shortSelectors(one).find((css) => css.startsWith('[data-testid') || (css[0] === '#' && STEADY_ID.test(css.slice(1))));
    return handle ?? (one.matches('dialog, form, nav, header, footer, aside, main') ? one.localName : one.matches('[role=dialog]') ? '[role=dialog]' : []);
  });
  for (const scope of row ? [] : scopes.slice(0, 3)) {
    for (const { selector } of own) yield { selector: { ...selector, css: `${scope} ${element.localName}` }, basis: 'scope' };
  }
  const css = cssNamer()(element);
  if (css) yield { selector: { css }, basis: css.includes(':nth-child') ? 'position' : 'markup' };
}

/** Whether the resolver answers the query with this element alone. @param {Query} query @param {Element} element */
function pinpoints(query, element) {
  const matches = resolve(query);
  const found = query.maestro ? matches : contenders(matches, query);
  // The label of a box that is drawn by its styles is what a step taps.
  const stands = (/** @type {Element} */ one) => one === element || controlAround(one) === element || one.closest('label')?.control === element;
  return found.length === 1 && stands(found[0]);
}

/** @param {Element} element */
function selectorFor(element) {
  const hidden = !isShown(element);
  for (const { selector, basis, anchor } of proposalsFor(element)) {
    if (basis === 'position' || (!anchor && pinpoints({ selector, maestro: false, hidden }, element))) return selector;
  }
  return undefined;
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

commands.facts = (/** @type {ByRef & { attribute?: string }} */ { ref, attribute }) => {
  const element = liveElement(ref);
  const field = is(element, 'label') ? (element.control ?? element) : element;
  return {
    values: isField(field) ? [field.value, ...(is(field, 'select') ? chosenLabels(field) : [])] : isEditable(field) ? [readableText(field)] : [],
    password: is(field, 'input') && field.type === 'password',
    picked: isPicked(field),
    enabled: isEnabled(field),
    attribute: attribute ? element.getAttribute(attribute) : undefined,
  };
};

commands.pointedAt = (/** @type {Point} */ point) => {
  let hit = deepElementAt(document, point);
  while (hit && is(hit, 'iframe')) {
    if (!hit.contentDocument) throw new StepFailure('this lies in a frame of another origin; write its step instead');
    const corner = outOfFrame(hit, { x: 0, y: 0 });
    point = { x: point.x - corner.x, y: point.y - corner.y };
    hit = deepElementAt(hit.contentDocument, point);
  }
  if (!hit || is(hit, 'html', 'body')) throw new StepFailure('there is no element at this point');
  const element = controlAround(hit);
  return { reference: refOf(element), options: is(element, 'select') ? [...element.options].map((option) => option.label) : [] };
};
