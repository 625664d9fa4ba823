// `assertThat`: one look at a locator or the page, by the rules of Playwright's `expect`.

/** A label stands for its control. @param {Element} element */
const controlOf = (element) => (isField(element) ? element : (element.closest('label')?.control ?? element));

/** Undefined where the element cannot have that state. @type {Record<string, (element: Element) => boolean | undefined>} */
const JUDGED_STATES = {
  visible: isShown,
  attached: () => true,
  enabled: (element) => isEnabled(controlOf(element)),
  editable(element) {
    const control = controlOf(element);
    if (!takesInput(control)) return undefined;
    return isEnabled(control) && !control.hasAttribute('readonly') && control.getAttribute('aria-readonly') !== 'true';
  },
  checked: (element) => (controlOf(element).matches('[type=checkbox i], [type=radio i], [aria-checked]') ? isChecked(controlOf(element)) : undefined),
  focused: (element) => holds(element, focusedElement() ?? document.documentElement) && /** @type {Document} */ (element.getRootNode()).activeElement === element,
  empty: (element) => !(is(element, 'input', 'textarea') ? element.value : element.textContent?.trim()),
  inViewport: (element) => isShown(element) && shareInView(element) > 0,
};

/** Null is absent, and undefined is impossible. @type {Record<string, (element: Element, named: string) => string | null | undefined>} */
const JUDGED_PROPERTIES = {
  text: sourceText,
  innerText: (element) => /** @type {HTMLElement} */ (element).innerText,
  value: (element) => [controlOf(element)].find(isField)?.value,
  class: (element) => element.getAttribute('class') ?? '',
  name: (element) => nameOf(element),
  attribute: (element, named) => element.getAttribute(named),
  style: (element, named) => engineOf(element).style(element, named),
};

/** @param {Claim} claim @param {Pattern} pattern @param {string | null | undefined} actual */
function meets({ its, contains, ignoreCase }, pattern, actual) {
  if (actual == null) return false;
  if (pattern.text == null) return regexOf(pattern, ignoreCase).test(composed(actual));
  const spaced = [pattern.text, actual].map((text) => (/^(text|innerText|name|title)$/.test(its ?? '') ? comparable(text) : composed(text)));
  const [wanted, found] = spaced.map((text) => (ignoreCase ? text.toLowerCase() : text));
  if (contains && its === 'class') return normalize(wanted).split(' ').every((name) => found.split(/\s+/).includes(name));
  return contains ? found.includes(wanted) : found === wanted;
}

/** `truth` is left out where neither the claim nor its opposite holds. @param {Claim} claim @param {Element[]} found @returns {{ truth?: boolean, actual: string }} */
function weigh(claim, found) {
  const { is: state, its, named } = claim;
  const expected = claim.equals ?? claim.contains;
  const read = (/** @type {Element} */ element) => JUDGED_PROPERTIES[its ?? '']?.(element, named ?? '');
  const show = (/** @type {string | null | undefined} */ text) => (text == null ? 'none' : quote(text, 300));
  if (claim.script != null) {
    try {
      // oxlint-disable-next-line no-eval -- the flow's own script, in the page's global scope
      const value = window.eval(claim.script);
      return { truth: Boolean(value), actual: show(String(value)) };
    } catch (error) {
      throw new StepFailure(`the script threw ${error}`);
    }
  }
  if (Array.isArray(expected)) {
    const values = found.map(read);
    const met = values.reduce((count, value) => count + Number(count < expected.length && meets(claim, expected[count], value)), 0);
    const mayLeaveOut = Boolean(claim.contains) && its !== 'class';
    return { truth: met === expected.length && (mayLeaveOut || values.length === met), actual: `[${values.slice(0, 50).map(show).join(', ')}]` };
  }
  const whole = its === 'count' ? String(found.length) : its === 'title' ? document.title : its === 'url' ? location.href : undefined;
  if (whole !== undefined && expected) return { truth: meets(claim, expected, whole), actual: show(whole) };
  if (found.length > 1) return { actual: `${found.length} elements, where there must be one: ${found.slice(0, 5).map((one) => describe(one)).join('; ')}` };
  const [element] = found;
  if (!element) return { truth: /^(visible|attached|inViewport)$/.test(state ?? '') ? false : undefined, actual: 'no such element' };
  if (state) {
    const truth = JUDGED_STATES[state](element);
    return { truth, actual: `${describe(element)}, which ${truth === undefined ? 'cannot be' : truth ? 'is' : 'is not'} ${state}` };
  }
  const value = read(element);
  if (value === undefined) return { actual: `${describe(element)}, which has no ${its}` };
  const isSecret = its === 'value' && controlOf(element).matches('[type=password i]');
  return { truth: expected ? meets(claim, expected, value) : value !== null, actual: isSecret ? 'a password' : show(value) };
}

/** What `look` sees of a claim. @param {Claim} claim */
function judge(claim) {
  const found = claim.locator ? locate(claim.locator) : [];
  const { truth, actual } = weigh(claim, found);
  const failing = truth !== !claim.not;
  const isOfLayout = claim.is === 'inViewport' || claim.its === 'style';
  const seen = claim.is === 'visible' || claim.its === 'innerText' || isOfLayout ? found : [];
  const doubt =
    firstDoubt([...seen, ...(claim.locator ? visibilityAsked : [])].slice(0, 200), 'shown', { failing }) ??
    firstDoubt(isOfLayout ? found : [], 'place', { failing }) ??
    (isOfLayout && engine.aimWithoutLayout ? 'this check needs layout and styles, which it lacks' : undefined) ??
    (failing || claim.not || (claim.locator && !found.length) ? doubtAboutPage(failing) : undefined);
  return { count: 1, blocker: failing ? actual : undefined, doubt };
}

commands.isFillable = (/** @type {{ ref: number }} */ { ref }) => {
  const control = controlOf(liveElement(ref));
  const takesText = !control.matches('select, [type=checkbox i], [type=radio i], [type=file i], [type=submit i], [type=button i]');
  return takesText && (JUDGED_STATES.editable(control) ?? isEditable(control));
};
