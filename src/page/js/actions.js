// What steps do to an element or the page that takes no pointer or key.

/** @typedef {{ ref: number }} ByRef */

/** @param {Element | null} element */
const isEditable = (element) =>
  Boolean(element && (isTextField(element) || /** @type {HTMLElement} */ (element).isContentEditable || roleOf(element) === 'textbox'));

/** Says where typed keys would go. */
commands.focus = () => {
  const focused = focusedElement();
  const editable = isEditable(focused);
  return {
    none: !focused || (focused === focused.ownerDocument.body && !editable),
    frame: is(focused, 'iframe') ? [...Array(window.length).keys()].find((index) => window[index] === focused.contentWindow) : undefined,
    editable,
    empty: isTextField(focused) ? focused.value === '' && !focused.validity.badInput : !focused?.textContent,
    length: isTextField(focused) ? focused.value.length : (focused?.textContent?.length ?? 0),
    password: is(focused, 'input') && focused.type === 'password',
    doubt: focused && engineOf(focused).doubt(focused, 'keys', { failing: false }),
  };
};

commands.focusOn = (/** @type {ByRef} */ { ref }) => {
  const element = /** @type {HTMLElement} */ (liveElement(ref));
  const field = is(element, 'label') ? (element.control ?? element) : element;
  const focused = field === focusedElement();
  field.focus();
  if (!holds(field, focusedElement() ?? document.documentElement)) throw new StepFailure(`${describe(field)} cannot take the focus`);
  // Typing goes on after what the field holds. Some types of input have no selection range.
  if (!focused && isTextField(field) && field.selectionStart !== null) field.setSelectionRange(field.value.length, field.value.length);
};

/** Selects all of the focused field, so that one key replaces it. */
commands.selectAll = () => {
  const focused = focusedElement();
  if (isTextField(focused)) return focused.select();
  if (focused) windowOf(focused).getSelection()?.selectAllChildren(focused);
};

/** Sets a field whose value a person picks rather than types. False for any other. */
commands.pick = (/** @type {ByRef & { value: string }} */ { ref, value }) => {
  const field = liveElement(ref);
  if (isTextField(field) && field.readOnly) throw new StepFailure(`${describe(field)} is read-only`);
  if (!isPicked(field)) {
    if (isEditable(focusedElement())) return false;
    throw new StepFailure(`${describe(field)} is not a text field`);
  }
  const before = field.value;
  setValue(field, value.trim());
  if (field.value.toLowerCase() !== value.trim().toLowerCase()) {
    setValue(field, before);
    throw new StepFailure(`${stringify(value)} is not a value for a field of type ${field.type}`);
  }
  announceChange(field);
  return true;
};

/** @typedef {{ by: 'label' | 'value' | 'either', text: string }} Choice */

/** Answers with the reason when it cannot choose yet, since options often arrive late. */
commands.choose = (/** @type {ByRef & { choices: Choice[] }} */ { ref, choices }) => {
  const element = liveElement(ref);
  const select = element.closest('select') ?? element.closest('label')?.control;
  if (!is(select, 'select')) throw new StepFailure(`${describe(element)} is not a <select>; tap it, then tap the option`);
  if (lineage(select).some((outer) => outer.hasAttribute('inert'))) return 'it is inert';
  const modal = queryAll('dialog[open]').findLast((dialog) => dialog.matches(':modal'));
  if (modal && !holds(modal, select)) return `it is behind the modal ${tagOf(modal)}`;
  const options = [...select.options];
  const chosen = is(element, 'option') && !choices.length ? [element] : [];
  for (const { by, text } of choices) {
    const option =
      options.find((one) => by !== 'value' && comparable(labelOfOption(one)) === comparable(text)) ??
      options.find((one) => by !== 'label' && composed(one.value) === composed(text));
    if (!option) return `it has no option ${stringify(text)}, only ${options.slice(0, 12).map((one) => quote(labelOfOption(one))).join(', ')}`;
    chosen.push(option);
  }
  const barred = chosen.find((option) => !isEnabled(option) || option.hidden);
  if (barred) return `the option ${quote(labelOfOption(barred))} is ${barred.hidden ? 'hidden' : 'disabled'}`;
  if (chosen.length > 1 && !select.multiple) throw new StepFailure(`${describe(select)} takes only one option`);
  select.focus();
  if (select.multiple) for (const option of options) option.selected = chosen.includes(option);
  else select.selectedIndex = options.indexOf(chosen[0]);
  announceChange(select);
  return undefined;
};

commands.attach = (/** @type {ByRef & { files: { name: string, type: string, base64: string }[] }} */ { ref, files }) => {
  const element = liveElement(ref);
  const isPicker = (/** @type {Element | null | undefined} */ one) => is(one, 'input') && one.type === 'file';
  // A styled button stands beside or around its hidden input.
  const around = isField(element) ? [] : lineage(element).slice(0, 3).filter((outer, depth) => depth < 2 || !outer.matches('body, form, main'));
  const nearby = around.map((outer) => outer.querySelectorAll('input[type=file i]')).find((list) => list.length);
  const input = [element, element.closest('label')?.control, nearby?.length === 1 ? nearby[0] : null].find(isPicker);
  if (!is(input, 'input')) throw new StepFailure(`${describe(element)} is not a file input`);
  if (!isEnabled(input)) throw new StepFailure(`${describe(input)} is disabled`);
  if (files.length > 1 && !input.multiple) throw new StepFailure(`${describe(input)} takes only one file`);
  const { DataTransfer, File } = windowOf(input);
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    transfer.items.add(new File([bytes], name, { type }));
  }
  input.files = transfer.files;
  announceChange(input);
};

commands.textOf = (/** @type {ByRef} */ { ref }) => copiedText(liveElement(ref));

/** Scrolls what a wheel over the element, or over the middle of the screen, would. Says whether anything moved. */
commands.scroll = (/** @type {{ ref?: number, x: number, y: number }} */ { ref, x, y }) => {
  if (engine.aimWithoutLayout) throw new Undecided('scrolling needs layout, which it lacks');
  const middle = { x: innerWidth / 2, y: innerHeight / 2 };
  let start = ref === undefined ? deepElementAt(document, middle) : liveElement(ref);
  if (is(start, 'iframe')) start = start.contentDocument?.documentElement ?? start;
  /** @param {Element} element */
  const scrolls = (element) => {
    const { documentElement, body } = element.ownerDocument;
    const overflow = (/** @type {Element | null} */ one) => (one ? engine.style(one, x ? 'overflow-x' : 'overflow-y') : 'visible');
    if (element !== documentElement) return /auto|scroll/.test(overflow(element));
    return !/hidden|clip/.test(overflow(element) === 'visible' ? overflow(body) : overflow(element));
  };
  /** @param {Element} element */
  const move = (element) => {
    const root = element === element.ownerDocument.documentElement;
    const scroller = root ? (element.ownerDocument.scrollingElement ?? element) : element;
    const { scrollLeft, scrollTop } = scroller;
    const [width, height] = root ? [windowOf(element).innerWidth, windowOf(element).innerHeight] : [element.clientWidth, element.clientHeight];
    scroller.scrollBy({ left: x * width, top: y * height, behavior: 'instant' });
    return scroller.scrollLeft !== scrollLeft || scroller.scrollTop !== scrollTop;
  };
  const tryAll = (/** @type {Element[]} */ elements) => elements.some((element) => scrolls(element) && move(element));
  noteAction();
  if (tryAll(lineage(start ?? document.documentElement)) || ref !== undefined) return true;
  // A person would move the pointer to the pane that does scroll.
  const panes = queryAll('body *').filter((one) => (x ? one.scrollWidth > one.clientWidth : one.scrollHeight > one.clientHeight) && shareInView(one) > 0);
  return tryAll(panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight));
};

commands.reveal = (/** @type {ByRef & { centre: boolean }} */ { ref, centre }) => {
  const align = centre ? 'center' : 'nearest';
  liveElement(ref).scrollIntoView({ block: align, inline: align, behavior: 'instant' });
  noteAction();
};

/** The share of the first match that is in the viewport and not clipped away, from 0 to 1. */
commands.inView = (/** @type {{ query: Query }} */ { query }) => {
  const unclipped = (/** @type {Element} */ element) => {
    const point = engine.aimWithoutLayout ? undefined : pointIn(element);
    return !point || lineage(element).slice(1).every((outer) => {
      if (outer.matches('html, body') || outer.ownerDocument !== element.ownerDocument || engine.style(outer, 'overflow-y') === 'visible') return true;
      const { left, right, top, bottom } = outer.getBoundingClientRect();
      return point.x >= left && point.x <= right && point.y >= top && point.y <= bottom;
    });
  };
  const shares = resolve(query).map((element) => ({ element, share: unclipped(element) ? shareInView(element) : 0 }));
  const best = shares.sort((a, b) => b.share - a.share)[0];
  return best && { ref: refOf(best.element), share: best.share };
};

commands.place = () => ({
  url: location.href,
  title: document.title,
  width: Math.max(innerWidth, document.documentElement?.scrollWidth ?? 0),
  height: Math.max(innerHeight, document.documentElement?.scrollHeight ?? 0),
  dark: matchMedia('(prefers-color-scheme: dark)').matches,
});

/** Resolves once the URL changes within this document. A new document ends the call instead. */
commands.traverse = (/** @type {{ delta: number, budget: number }} */ { delta, budget }) =>
  new NativePromise((resolve) => {
    addEventListener('popstate', () => resolve(true), { once: true });
    nativeSetTimeout(() => resolve(false), budget);
    noteAction();
    // On Lightpanda, `go(0)` loads the address of the frame that loaded last.
    if (delta === 0) location.reload();
    else history.go(delta);
  });

commands.jump = (/** @type {{ url: string }} */ { url }) => {
  noteAction();
  location.assign(url);
};

commands.scrollTo = (/** @type {{ position: string }} */ { position }) => {
  const [left, top] = JSON.parse(position);
  scrollTo({ left, top, behavior: 'instant' });
};

commands.checked = (/** @type {ByRef} */ { ref }) => {
  const element = elementOf(ref);
  return element && isChecked(element);
};

commands.checkPoint = (/** @type {Point} */ { x, y }) => {
  if (engine.aimWithoutLayout) throw new Undecided('a point on the screen needs layout, which it lacks');
  if (x >= innerWidth || y >= innerHeight) throw new StepFailure(`the point ${x},${y} lies outside the ${innerWidth}x${innerHeight} viewport`);
};

commands.fingerprint = () => {
  const values = queryAll('input, textarea, select').map((field) => shownValue(field) + isChecked(field));
  const focused = focusedElement();
  return stringify([location.href, mutationCount, scrollX, scrollY, values, isEditable(focused) && focused && refOf(focused)]);
};
