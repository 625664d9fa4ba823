// What `suggest` and `heal` ask of a page. Mirrors `page::snapshot::survey`.

const MAX_SURVEYED = 50000;
const CSS_NAMES = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[[^\]]*\]|:not\([^)]*\)|[#.:][\w-]+/g;
/** Parts of a CSS selector that tell what state an element is in, not which it is. */
const CSS_STATE =
  /^:(checked|disabled|enabled|focus.*|hover|invalid|valid|open|not\(.*)$|^\[(aria-(?!label)|data-stat|open|disabled)|^\.((is|has)-|(.*[-_])?(active|checked|collapsed|completed?|current|disabled|done|editing|enabled|error|expanded|invalid|open|paid|ready|selected|show|success|valid|visible)$)/;

/** @param {Element} element */
function textsOf(element) {
  const inner = element.matches(CONTROLS) && !isField(element) ? [...element.querySelectorAll('*')].slice(0, 30) : [];
  const texts = [element, ...inner].map((one) => (isTextField(one) ? one.getAttribute('placeholder') : maestroText(one)));
  return [...new Set(texts.map(normalize))].filter((text) => text && text.length <= 120).slice(0, 6);
}

commands.survey = (/** @type {{ query: Query, also?: string }} */ { query, also }) => {
  const { text, contains, id, testId, css, role, name } = query.selector;
  const hasName = [text, contains, id, testId, css, role, name].some((key) => key !== undefined);
  const named = new Set(hasName ? resolve(query).map(controlAround) : []);
  const elements = queryAll('*').filter((element) => {
    if (named.has(element) || listBoxOf(element)) return true;
    if (element.closest('head, script, style, noscript, option, svg *, input[type=hidden i]')) return false;
    // A label stands for its control.
    if (also !== 'label' && is(element, 'label') && element.control && isShown(element.control)) return false;
    return (element.localName === also || element.matches(`${CONTROLS}, [id], [data-testid]`) || maestroText(element) !== '') && controlAround(element) === element;
  });
  if (elements.length > MAX_SURVEYED) throw new StepFailure(`the page has more than ${MAX_SURVEYED} elements to compare`);
  return elements.map((element) => ({
    spot: { ref: refOf(element) },
    print: printOf(element),
    shown: isShown(element) || (isField(element) && [...(element.labels ?? [])].some(isShown)),
    named: named.has(element),
    texts: textsOf(element),
  }));
};

commands.naming = (/** @type {ByRef & { css?: string }} */ { ref, css }) => {
  const element = controlAround(liveElement(ref));
  const line = lineage(element).concat([...element.querySelectorAll('*')].slice(0, 30));
  const missing = [...(css ?? '').matchAll(CSS_NAMES)].filter(([part]) => /^[#.]/.test(part) || CSS_STATE.test(part)).filter(([part]) => !line.some((one) => one.matches(part)));
  const present = line.flatMap(shortSelectors).flatMap((short) => /[#.][\w-]+$/.exec(short)?.[0] ?? []);
  const steady = [...new Set(present)].filter((part) => !CSS_STATE.test(part) && !/\d.*\d/.test(part) && !css?.includes(part));
  const swaps = missing.flatMap(({ 0: part, index }) =>
    steady.filter((other) => other[0] === part[0]).map((other) => ({ css: `${css?.slice(0, index)}${other}${css?.slice(index + part.length)}`, score: likeness(part, other) })),
  );
  const loosened = css?.includes('>') ? [css.replace(/\s*>\s*/g, ' ')] : [];
  return {
    line: describe(element),
    shown: isShown(element),
    proposals: [...proposalsFor(element)],
    cssRepairs: [...loosened, ...swaps.filter(({ score }) => score >= 0.3).sort((a, b) => b.score - a.score).slice(0, 8).map((swap) => swap.css)],
    lostState: missing.find(([part]) => CSS_STATE.test(part))?.[0],
  };
};

commands.pinpoints = (/** @type {ByRef & { query: Query }} */ { ref, query }) => {
  try {
    return pinpoints(query, controlAround(liveElement(ref)));
  } catch (error) {
    // A repair may have made the CSS invalid.
    if (error instanceof StepFailure) return false;
    throw error;
  }
};
