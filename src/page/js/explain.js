// An element in one line, and what a selector nearly matched. It runs on a page and on a device's hierarchy.

/** Such as ` in:row "Milk"`. @param {Element} element */
function anchorOf(element) {
  for (const outer of lineage(element).slice(1)) {
    const kind = containerKind(outer);
    if (!kind || kind === 'list' || kind === 'table') continue;
    const name = containerName(outer, kind);
    return ` in:${kind}${name ? ` ${quote(name, 40)}` : ''}`;
  }
  return '';
}

/** One line that tells an element from others. @param {Element} element */
function describe(element) {
  const role = roleOf(element);
  const name = nameOf(element, role) || readableText(element, { limit: 100, hidden: !isShown(element) });
  const handle = handleOf(element);
  return `${role || element.localName}${name ? ` ${quote(name)}` : ''}${handle ? ` ${handle}` : ''}${anchorOf(element)}`;
}

/** @param {Element} element */
function summarize(element) {
  const { left: x, top: y, width, height } = boxOf(element);
  return { ref: refOf(element), line: describe(element), rect: { x, y, width, height }, checked: isChecked(element), tag: element.localName };
}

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
  const scored = everyElement().flatMap((element) => {
    const grades = nearTextsOf(element, byHandle).map((own) => {
      if (!own || own.length > 200) return { via: 'score', score: 0 };
      if (comparable(own) === comparable(wanted)) return { via: 'exact', score: 4 };
      const other = bare(own);
      const score = likeness(needle, other);
      if (other && other === needle) return { via: 'norm', score: 3 };
      const within = other.length > 2 && needle.length > 0 && (other.includes(needle) || needle.includes(other));
      return within ? { via: 'sub', score: 1 + score } : { via: 'score', score };
    });
    const best = grades.reduce((a, b) => (b.score > a.score ? b : a), { via: 'score', score: 0 });
    return best.score >= 0.4 ? [{ element, ...best }] : [];
  });
  scored.sort((a, b) => b.score - a.score);
  return scored.slice(0, 200).filter(({ element }) => isShown(element)).slice(0, 5);
}

/** Says for an element which of the selector's relations it fails, if any. @param {Query} query @param {Selector} named */
function relationJudge(query, named) {
  const verdicts = [...RELATIONS, /** @type {const} */ ('childOf'), /** @type {const} */ ('containsChild')].flatMap((relation) => {
    const anchor = query.selector[relation];
    if (!anchor) return [];
    const [first] = resolve({ ...query, ref: undefined, selector: anchor });
    const kept = new Set(resolve({ ...query, selector: { ...named, [relation]: anchor } }));
    return { kept, why: first ? `\`${relation}\` does not hold; its anchor is ${describe(first)}` : `nothing matches the anchor of \`${relation}\`` };
  });
  return (/** @type {Element} */ element) => verdicts.find(({ kept }) => !kept.has(element))?.why;
}

/** What a selector matched, or else what it nearly did and why each fell short. @param {Query} query @param {Element[]} found */
function candidatesFor(query, found) {
  /** @param {Element} element @param {string} via @param {string} [note] */
  const candidate = (element, via, note) => ({ ref: refOf(element), line: describe(element), via, note });
  const { text, contains, id, testId, css, role, name, locator } = query.selector;
  const wanted = normalize(text ?? contains);
  // A field's line does not show its value, so it would not be plain why the field is among them.
  const valueNote = (/** @type {Element} */ element) => (shownValue(element) && shownValue(element) !== nameOf(element) ? `it holds ${quote(shownValue(element))}` : undefined);
  if (found.length) return found.slice(0, 5).map((element) => candidate(element, 'exact', wanted && shownValue(element).includes(wanted) ? valueNote(element) : undefined));

  const named = { text, contains, id, testId, css, role, name, locator };
  const loose = Object.values(named).some((key) => key !== undefined) || query.ref ? resolve({ ...query, selector: named, hidden: true }) : [];
  const shown = loose.filter(isShown);
  const failedRelation = shown.length ? relationJudge(query, named) : undefined;
  const shortfall = (/** @type {Element} */ element) => {
    if (!isShown(element)) return `hidden: ${whyHidden(element)}`;
    if (query.maestro && !isOnScreen(element)) return 'outside the viewport';
    const { value, enabled, checked, focused, selected, index, of } = query.selector;
    if (value !== undefined && !hasValue(element, value)) return whyValueDiffers(element);
    const wrong = Object.entries({ enabled, checked, focused, selected }).find(([key, state]) => !fitsState(element, { [key]: state }));
    if (wrong) return `${wrong[0]} is ${!wrong[1]}`;
    return failedRelation?.(element) ?? (index !== undefined || of !== undefined ? `one of ${shown.length} by that name` : 'its size or content does not fit');
  };
  if (loose.length) return [...new Set([...shown, ...loose])].slice(0, 5).map((element) => candidate(element, 'exact', shortfall(element)));

  // The handle is right, and what the element says is not.
  const handled = (wanted || name) && (id ?? testId ?? css) ? resolve({ ...query, selector: { id, testId, css } }) : [];
  if (handled.length && handled.length <= 5) return handled.map((element) => candidate(element, 'exact', valueNote(element) ?? 'its text differs'));

  const nearest = nearestTo(query.selector).map(({ element, via }) => ({ element: controlAround(element), via }));
  return nearest.filter((one, at) => nearest.findIndex(({ element }) => element === one.element) === at).map(({ element, via }) => {
    const onlyNamed = via === 'exact' && wanted && nameOf(element) === wanted && Object.values(named).filter(Boolean).length === 1;
    return candidate(element, via, onlyNamed ? 'that is its name but not its text; use `name:`' : valueNote(element));
  });
}

commands.matches = (/** @type {{ query: Query, limit: number }} */ { query, limit }) => {
  const found = contenders(resolve(query), query);
  return { count: found.length, lines: found.slice(0, limit).map((element) => `e${refOf(element)} ${describe(element)}`) };
};
