// One look at the page on behalf of a step. Rust repeats it until the step's deadline.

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
  // An option that cannot be pointed at is chosen instead.
  const listBox = listBoxOf(element);
  if (need === 'one' || need === 'usable' || (is(element, 'option') && !listBox)) return { ...sight, doubt, found: summarize(element) };

  const standIn = engine.aimWithoutLayout && listBox;
  const outcome = await aim(standIn || element, { offset, viaLabel: need === 'toggle' });
  if ('blocker' in outcome) {
    return { ...sight, blocker: outcome.blocker, doubt: doubt ?? firstDoubt([element], 'reach', { failing: true, cover: outcome.cover }) };
  }
  const { x, y, receiver } = outcome;
  if (need !== 'hover' && !standIn) guardTap(receiver);
  return { ...sight, doubt: doubt ?? firstDoubt([receiver], 'reach', { failing: false }), found: { ...summarize(element), point: standIn ? undefined : { x, y } } };
};

commands.explain = (/** @type {{ query: Query }} */ { query }) => {
  const found = resolve(query);
  return { doubt: found.length ? doubtAboutPage(true) : doubtAboutAbsence(query, true), candidates: candidatesFor(query, found) };
};
