// The `locator` key: elements as Playwright finds them. Hidden ones count, and frames are entered only on request.

/** @typedef {Element | Document} LocatorScope */

/** The elements whose visibility the last locator depended on. @type {Element[]} */
let visibilityAsked = [];

/** @param {Pattern} pattern @param {boolean} [ignoreCase] */
function regexOf({ regex, flags }, ignoreCase) {
  try {
    return RegExp(composed(regex ?? ''), (flags ?? '').replace(ignoreCase ? /[gi]/g : /g/g, '') + (ignoreCase ? 'i' : ''));
  } catch {
    throw new StepFailure(`/${regex}/${flags ?? ''} is not a regular expression`);
  }
}

/** @param {Pattern} pattern @param {boolean} [exact] @param {(text: string) => string} tidy @returns {(text: string) => boolean} */
function patternTest(pattern, exact, tidy = comparable) {
  if (pattern.text == null) {
    const regex = regexOf(pattern);
    return (text) => regex.test(composed(text));
  }
  const wanted = tidy(pattern.text);
  return exact ? (text) => tidy(text) === wanted : (text) => tidy(text).toLowerCase().includes(wanted.toLowerCase());
}

/** All the text inside, shown or not. @param {Element | ShadowRoot} holder @returns {string} */
function sourceText(holder) {
  if (is(holder, 'script', 'style', 'noscript', 'head')) return '';
  if (is(holder, 'input')) return /^(submit|button|reset)$/.test(holder.type) ? holder.value : '';
  let text = '';
  for (let child = holder.firstChild; child; child = child.nextSibling) {
    text += isElement(child) ? sourceText(child) : child.nodeType === Node.TEXT_NODE ? child.nodeValue : '';
  }
  return isElement(holder) && holder.shadowRoot ? text + sourceText(holder.shadowRoot) : text;
}

/** @param {LocatorScope} parent */
const childElements = (parent) => [...parent.children, ...((isElement(parent) && parent.shadowRoot?.children) || [])];

/** Descendants, through open shadow roots. @param {LocatorScope | ShadowRoot} scope @returns {Element[]} */
function descendants(scope, css = '*') {
  const mayHaveRoots = (scope.ownerDocument ?? scope) !== document || hasShadowRoots();
  const hosts = mayHaveRoots ? [scope, ...scope.querySelectorAll('*')] : [];
  const inRoots = hosts.flatMap((host) => (isElement(host) && host.shadowRoot ? descendants(host.shadowRoot, css) : []));
  return [...scope.querySelectorAll(css), ...inRoots];
}

/** @param {Element[]} elements */
const inTreeOrder = (elements) =>
  [...new Set(elements)].sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));

/** The innermost elements whose text fits. @param {LocatorScope} scope @param {(text: string) => boolean} fits */
function holdersOfText(scope, fits) {
  const all = [...(isElement(scope) ? [scope] : []), ...descendants(scope)];
  const fitting = new Set(all.filter((one) => !one.closest('head, script, style, noscript') && fits(sourceText(one))));
  return [...fitting].filter((element) => !childElements(element).some((child) => fitting.has(child)));
}

/** @param {Element} element @param {string} text */
function hasOwnText(element, text) {
  const pieces = is(element, 'input') ? [sourceText(element)] : [''];
  for (let child = element.firstChild; child; child = child.nextSibling) {
    if (child.nodeType === Node.TEXT_NODE) pieces[pieces.length - 1] += child.nodeValue;
    else if (isElement(child)) pieces.push('');
  }
  return !element.closest('head, script, style, noscript') && pieces.some((piece) => comparable(piece) === comparable(text));
}

/** @param {Element} element */
function isVisibleToLocator(element) {
  visibilityAsked.push(element);
  return isShown(element);
}

/** Playwright's own pseudo-classes. Those with text take it in quotes. */
const LOCATOR_PSEUDO = /^:(?:visible|(has-text|text|text-is)\(\s*(["'])(.*)\2\s*\))$/s;

/** @param {RegExpExecArray} pseudo @returns {(element: Element) => boolean} */
function pseudoTest([, kind, , quoted]) {
  if (!kind) return isVisibleToLocator;
  const text = quoted.replace(/\\(.)/g, '$1');
  if (kind === 'text-is') return (element) => hasOwnText(element, text);
  const fits = (/** @type {Element} */ element) => patternTest({ text })(sourceText(element));
  return kind === 'has-text' ? fits : (element) => fits(element) && !childElements(element).some(fits);
}

/** Walks one selector compound by compound, since each combinator may cross into a shadow root. @param {string} css @param {LocatorScope} scope */
function walkCss(css, scope) {
  const steps = [{ combinator: ' ', pieces: [''] }];
  let depth = 0;
  for (const token of css.trim().match(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\[\da-f]{1,6}\s?|\\.|\s*[>+~]\s*|\s+|[^]/gi) ?? []) {
    const { pieces } = steps[steps.length - 1];
    if (depth === 0 && /^[\s>+~]/.test(token)) steps.push({ combinator: token.trim() || ' ', pieces: [''] });
    else if (depth === 0 && ':.#['.includes(token)) pieces.push(token);
    else pieces[pieces.length - 1] += token;
    depth += Number('(['.includes(token)) - Number(')]'.includes(token));
  }
  /** @type {LocatorScope[]} */
  let found = [scope];
  for (const [position, { combinator, pieces }] of steps.entries()) {
    if (position === 0 && /^(:scope)?$/.test(pieces.join(''))) continue;
    const tests = pieces.map((piece) => LOCATOR_PSEUDO.exec(piece)).flatMap((pseudo) => (pseudo ? [pseudoTest(pseudo)] : []));
    const plain = pieces.filter((piece) => !LOCATOR_PSEUDO.test(piece)).join('') || '*';
    const reached = found.flatMap((from) => {
      if (combinator === ' ') return descendants(from, plain);
      const near = combinator === '>' ? childElements(from) : [];
      for (let next = isElement(from) && combinator !== '>' && from.nextElementSibling; next; next = combinator === '~' && next.nextElementSibling) near.push(next);
      return near.filter((element) => element.matches(plain));
    });
    found = [...new Set(reached)].filter((element) => tests.every((test) => test(element)));
  }
  return found.filter(isElement);
}

/** @param {Element} element */
function labelsOf(element) {
  const named = referencedBy(element, 'aria-labelledby');
  const own = element.getAttribute('aria-label');
  if (!named.length && own?.trim()) return [own];
  return [...(named.length ? named : (/** @type {HTMLInputElement} */ (element).labels ?? []))].map(sourceText);
}

/** @param {Element} element */
function isHiddenFromRoles(element) {
  visibilityAsked.push(element);
  const own = engineOf(element);
  const isCut = (/** @type {Element} */ outer) =>
    outer.getAttribute('aria-hidden') === 'true' || own.style(outer, 'display') === 'none' || (outer.parentElement?.shadowRoot && !outer.assignedSlot);
  const folded = element.parentElement?.closest('details:not([open])');
  if (folded && !folded.querySelector(':scope > summary')?.contains(element)) return true;
  return own.style(element, 'visibility') !== 'visible' || lineage(element).some(isCut);
}

/** @param {LocatorPart} part @param {LocatorScope} scope @param {boolean} hidden */
function locateRole(part, scope, hidden) {
  const fitsName = part.name && patternTest(part.name, part.exact);
  /** @type {[unknown, (element: Element) => unknown][]} */
  const states = [
    [part.level, (element) => Number(/^h([1-6])$/.exec(element.localName)?.[1] ?? element.getAttribute('aria-level'))],
    [part.checked, isChecked],
    [part.disabled, (element) => !isEnabled(element)],
    [part.selected, isSelected],
    [part.pressed, (element) => element.getAttribute('aria-pressed') === 'true'],
    [part.expanded, (element) => (element.hasAttribute('aria-expanded') ? element.getAttribute('aria-expanded') === 'true' : null)],
  ];
  // Playwright gives a summary no role of its own.
  const hasRole = (/** @type {Element} */ element) => roleOf(element) === part.role && !element.matches('summary:not([role])');
  return descendants(scope).filter(
    (element) =>
      hasRole(element) &&
      states.every(([wanted, read]) => wanted == null || read(element) === wanted) &&
      (!fitsName || fitsName(nameOf(element))) &&
      (hidden || part.includeHidden || !isHiddenFromRoles(element)),
  );
}

/** Undefined for a part that only narrows. @param {LocatorPart} part @param {LocatorScope} scope @param {boolean} hidden @returns {Element[] | undefined} */
function searchPart(part, scope, hidden) {
  const { css, xpath, role, text, ownText, label, exact } = part;
  if (role != null) return locateRole(part, scope, hidden);
  if (text) return holdersOfText(scope, patternTest(text, exact));
  if (ownText != null) return [scope, ...descendants(scope)].filter(isElement).filter((element) => hasOwnText(element, ownText));
  if (label) return descendants(scope).filter((element) => labelsOf(element).some(patternTest(label, exact)));
  for (const [attribute, pattern] of Object.entries({ 'data-testid': part.testId, placeholder: part.placeholder, alt: part.alt, title: part.title })) {
    if (!pattern) continue;
    const fits = patternTest(pattern, exact || pattern === part.testId, composed);
    return descendants(scope, `[${attribute}]`).filter((element) => fits(element.getAttribute(attribute) ?? ''));
  }
  try {
    if (css != null) {
      const lists = splitSelectorList(css).map((one) => walkCss(one, scope));
      return lists.length > 1 ? inTreeOrder(lists.flat()) : lists[0];
    }
    if (xpath == null) return undefined;
    const path = isElement(scope) && xpath.startsWith('/') ? `.${xpath}` : xpath;
    const result = (scope.ownerDocument ?? scope).evaluate(path, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)).filter(isElement);
  } catch {
    throw new StepFailure(`${stringify(css ?? xpath)} is not a valid selector`);
  }
}

/** `hidden` lifts what depends on visibility. @param {LocatorPart[]} parts @param {LocatorScope} start @param {boolean} hidden @returns {Element[]} */
function locateIn(parts, start, hidden) {
  /** @type {LocatorScope[]} */
  let scopes = [start];
  for (const part of parts) {
    const { hasText, hasNotText, has, hasNot, visible, and, or, nth } = part;
    let found = [...new Set(scopes.flatMap((scope) => searchPart(part, scope, hidden) ?? [scope].filter(isElement)))];
    if (hasText) found = found.filter((element) => patternTest(hasText)(sourceText(element)));
    if (hasNotText) found = found.filter((element) => !patternTest(hasNotText)(sourceText(element)));
    if (has) found = found.filter((element) => locateIn(has, element, hidden).length);
    if (hasNot) found = found.filter((element) => !locateIn(hasNot, element, hidden).length);
    if (visible != null && !hidden) found = found.filter((element) => isVisibleToLocator(element) === visible);
    if (and) found = intersect(found, locateIn(and, start, hidden));
    if (or) found = inTreeOrder([...found, ...locateIn(or, start, hidden)]);
    if (nth != null) found = found.slice(nth, nth + 1 || undefined);
    scopes = found;
    if (!part.frame || !found.length) continue;
    const inner = found.length === 1 && /** @type {HTMLIFrameElement} */ (found[0]).contentDocument;
    if (!inner) throw new StepFailure('a `frame` part of the locator must match one frame, of the same origin');
    start = inner;
    scopes = [inner];
  }
  return scopes.filter(isElement);
}

/** A frame of another origin is asked too, and has no part in it. @param {LocatorPart[]} parts */
function locate(parts, hidden = false) {
  visibilityAsked = [];
  return window === top ? locateIn(parts, document, hidden) : [];
}
