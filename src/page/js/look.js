// One look at the page on behalf of a step. Rust repeats it until the step's deadline.

/** What a step needs of its element. Mirrors `page::Need`. @typedef {'seen' | 'gone' | 'one' | 'usable' | 'hover' | 'tap' | 'toggle'} Need */

/** @typedef {{ query: Query, need: Need, level: Settle, budget: number, pause: number, giveUp: boolean, offset?: Offset }} Look */

/** @param {Element[]} elements @param {Aspect} aspect @param {{ failing: boolean, cover?: Element }} outcome */
function firstDoubt(elements, aspect, outcome) {
  for (const element of elements) {
    const doubt = engineOf(element).doubt(element, aspect, outcome);
    if (doubt) return doubt;
  }
  return undefined;
}

/** Why finding nothing may be the engine's fault. @param {Query} query @param {boolean} failing */
function doubtAboutAbsence(query, failing) {
  const relied = placed;
  const scripts = frameScripts().filter((script) => script.engine.mayDoubt());
  if (!scripts.length) return undefined;
  const near = resolve({ ...query, hidden: true }).slice(0, 200);
  const sized = query.maestro || query.selector.width !== undefined || query.selector.height !== undefined;
  return (
    firstDoubt(sized ? [...relied, ...near] : relied, 'place', { failing }) ??
    firstDoubt(near, 'shown', { failing }) ??
    doubtAboutPage(failing)
  );
}

/** @param {boolean} failing */
const doubtAboutPage = (failing) => firstDoubt(searchRoots().documents.flatMap((inner) => inner.documentElement ?? []), 'page', { failing });

commands.pageDoubt = () => doubtAboutPage(true);

/** Why finding these may be the engine's fault. One sure match is enough for an assertion. @param {Element[]} found @param {Query} query */
function doubtAboutPresence(found, { maestro, selector }, failing = false) {
  const sized = maestro || selector.width !== undefined || selector.height !== undefined;
  const doubtAbout = (/** @type {Element} */ element) =>
    firstDoubt([element], 'shown', { failing }) ?? (sized ? firstDoubt([element], 'place', { failing }) : undefined);
  return firstDoubt(placed, 'place', { failing }) ?? (found.every(doubtAbout) ? doubtAbout(found[0]) : undefined);
}

/** @param {Element} element */
function summarize(element) {
  const { left: x, top: y, width, height } = boxOf(element);
  return { ref: refOf(element), line: describe(element), rect: { x, y, width, height }, checked: isChecked(element), tag: element.localName };
}

commands.look = async (/** @type {Look} */ { query, need, level, budget, pause, giveUp, offset }) => {
  if (pause) await nextChange(pause);
  if (giveUp) abandonRequests();
  const pendingWork = await settle(level, budget);
  const foreignFrames = searchRoots().foreignFrames.filter(isShown).length;
  if (pendingWork) return { pending: pendingWork, foreignFrames };
  if (query.claim) return judge(query.claim);

  // A file input may be hidden, but a shown match is the likelier meaning.
  const shown = query.hidden && need === 'one' ? resolve({ ...query, hidden: false }) : [];
  const matches = shown.length ? shown : resolve(query);
  const found = need === 'seen' || need === 'gone' ? matches : contenders(matches, query);
  const sight = { count: found.length, foreignFrames, print: printOfMatch(found, need, query) };
  if (!found.length) return { ...sight, doubt: need === 'gone' ? doubtAboutAbsence(query, false) : undefined };
  const [element] = found;
  const doubt = doubtAboutPresence(found, query, need === 'gone');
  if (need === 'seen' || need === 'gone' || found.length > 1) return { ...sight, doubt };

  if (need !== 'one' && need !== 'hover' && !isEnabled(element)) return { ...sight, doubt, blocker: 'it is disabled' };
  if (need === 'one' || need === 'usable' || is(element, 'option')) return { ...sight, doubt, found: summarize(element) };

  const outcome = await aim(element, { offset, viaLabel: need === 'toggle' });
  if ('blocker' in outcome) {
    return { ...sight, blocker: outcome.blocker, doubt: doubt ?? firstDoubt([element], 'reach', { failing: true, cover: outcome.cover }) };
  }
  const { x, y, receiver } = outcome;
  if (need !== 'hover') guardTap(receiver);
  return { ...sight, doubt: doubt ?? firstDoubt([receiver], 'reach', { failing: false }), found: { ...summarize(element), point: { x, y } } };
};

/** How alike two texts are, from 0 to 1, by the pairs of letters that they share. @param {string} a @param {string} b */
function likeness(a, b) {
  const pairs = (/** @type {string} */ text) => new Set(Array.from({ length: text.length + 1 }, (_, at) => ` ${text} `.slice(at, at + 2)));
  const [ofA, ofB] = [pairs(a), pairs(b)];
  return (2 * [...ofA].filter((pair) => ofB.has(pair)).length) / (ofA.size + ofB.size);
}

/** The shown elements whose text or handle is nearest to what the selector asks for. @param {Selector} selector */
function nearestTo({ text, contains, name, id, testId }) {
  const wanted = text ?? contains ?? name ?? id ?? testId;
  if (!wanted) return [];
  const bare = (/** @type {string} */ words) => normalize(words.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' '));
  const needle = bare(wanted);
  const byHandle = wanted === (id ?? testId) && wanted !== text;
  const scored = queryAll('*').flatMap((element) => {
    if (element.matches(TEXTLESS) && !isField(element)) return [];
    const attributes = byHandle ? ['id', 'data-testid', 'name'] : ['aria-label', 'alt', 'placeholder'];
    const texts = [...attributes.map((attribute) => element.getAttribute(attribute)), byHandle ? '' : maestroText(element)];
    const grades = texts.map((own) => {
      if (!own || own.length > 200) return { via: 'score', score: 0 };
      if (normalize(own) === normalize(wanted)) return { via: 'exact', score: 4 };
      const other = bare(own);
      const score = likeness(needle, other);
      if (other && other === needle) return { via: 'norm', score: 3 };
      const within = other.length > 2 && needle.length > 0 && (other.includes(needle) || needle.includes(other));
      return within ? { via: 'sub', score: 1 + score } : { via: 'score', score };
    });
    const best = grades.reduce((a, b) => (b.score > a.score ? b : a));
    return best.score >= 0.4 ? [{ element, ...best }] : [];
  });
  scored.sort((a, b) => b.score - a.score);
  return scored.slice(0, 200).filter(({ element }) => isShown(element)).slice(0, 5);
}

/** What a selector nearly matched, and why each fell short. */
commands.explain = (/** @type {{ query: Query }} */ { query }) => {
  /** @param {Element} element @param {string} via @param {string} [note] */
  const candidate = (element, via, note) => ({ ref: refOf(element), line: describe(element), via, note });
  const found = resolve(query);
  if (found.length) return { doubt: doubtAboutPage(true), candidates: found.slice(0, 5).map((element) => candidate(element, 'exact')) };
  const doubt = doubtAboutAbsence(query, true);

  const { text, contains, id, testId, css, role, name, locator } = query.selector;
  const named = { text, contains, id, testId, css, role, name, locator };
  const loose = Object.values(named).some((key) => key !== undefined) || query.ref ? resolve({ ...query, selector: named, hidden: true }) : [];
  const shown = loose.filter(isShown);
  const shortfall = (/** @type {Element} */ element) => {
    if (!isShown(element)) return `hidden: ${whyHidden(element)}`;
    if (query.maestro && !isOnScreen(element)) return 'outside the viewport';
    const { value, enabled, checked, focused, selected, index, of } = query.selector;
    const secret = is(element, 'input') && element.type === 'password';
    if (value !== undefined && !hasValue(element, value)) return isField(element) && !secret ? `its value is ${quote(element.value)}` : 'its value differs';
    const wrong = Object.entries({ enabled, checked, focused, selected }).find(([key, wanted]) => !fitsState(element, { [key]: wanted }));
    if (wrong) return `${wrong[0]} is ${!wrong[1]}`;
    return index !== undefined || of !== undefined ? `one of ${shown.length} by that name` : 'its place or text does not fit';
  };
  const candidates = [...new Set([...shown, ...loose])].slice(0, 5).map((element) => candidate(element, 'exact', shortfall(element)));
  if (candidates.length) return { doubt, candidates };
  return { doubt, candidates: nearestTo(query.selector).map(({ element, via }) => candidate(controlAround(element), via)) };
};
