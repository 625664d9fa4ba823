// List boxes. Servo draws one as a drop-down, so its options have no boxes and take no clicks.

/** @param {HTMLSelectElement} select */
const listedOptions = (select) => [...select.options].filter((option) => engine.style(option, 'display') !== 'none');

const { hasArea: hasOwnArea, rect: ownRect, elementAt: ownElementAt } = engine;

engine.hasArea = (element) => {
  const select = listBoxOf(element);
  return select ? engine.style(element, 'display') !== 'none' && hasOwnArea(select) : hasOwnArea(element);
};

// The options share the box evenly, which keeps their order and lets whatever covers the box cover them.
engine.rect = (element) => {
  const select = listBoxOf(element);
  if (!select) return ownRect(element);
  const { left, top, width, height } = ownRect(select);
  const row = height / select.length;
  return new DOMRect(left, top + row * /** @type {HTMLOptionElement} */ (element).index, width, row);
};

engine.elementAt = (root, point) => {
  const hit = ownElementAt(root, point);
  if (!is(hit, 'select') || !isListBox(hit)) return hit;
  const { top, height } = ownRect(hit);
  return hit.options[Math.floor(((point.y - top) / height) * hit.length)] ?? hit;
};

/** Where the chosen range of each list box starts. @type {WeakMap<HTMLSelectElement, HTMLOptionElement>} */
const rangeStarts = new WeakMap();

/** Says whether the choice changed. @param {HTMLSelectElement} select @param {HTMLOptionElement} start @param {HTMLOptionElement} end */
function chooseRange(select, start, end) {
  const chosen = () => [...select.options].map((option) => option.selected).join();
  const before = chosen();
  const [first, last] = [start.index, end.index].sort((a, b) => a - b);
  if (select.multiple) [...select.options].forEach((option, at) => (option.selected = at >= first && at <= last && isEnabled(option)));
  else select.selectedIndex = end.index;
  rangeStarts.set(select, start);
  return chosen() !== before;
}

/** The list box whose choice the press has changed. The page hears of that on release. @type {HTMLSelectElement | undefined} */
let changedByPress;

for (const type of TAP_EVENTS) {
  addEventListener(type, (event) => {
    const option = tappedElement();
    const select = option && listBoxOf(option);
    if (!is(option, 'option') || !select || !event.isTrusted || !event.composedPath().includes(select)) return;
    const proceeds = redirect(event, option);
    if (type === 'mousedown' && proceeds) {
      select.focus({ preventScroll: true });
      changedByPress = chooseRange(select, option, option) ? select : undefined;
    } else if (type === 'mouseup' && changedByPress) {
      announceChange(changedByPress);
      changedByPress = undefined;
    }
  }, true);
}

defaultAction('keydown', ({ key, shiftKey, ctrlKey }, select) => {
  if (!is(select, 'select') || !select.multiple) return false;
  const options = listedOptions(select).filter(isEnabled);
  const chosen = options.filter((option) => option.selected);
  const step = shiftKey ? ARROW_STEPS[key] : undefined;
  let [start, end] = [options.at(0), options.at(-1)];
  if (step) {
    start = chosen.find((option) => option === rangeStarts.get(select)) ?? chosen[0] ?? start;
    const edge = start === chosen[0] ? chosen[chosen.length - 1] : chosen[0];
    end = options[options.indexOf(edge) + step];
  } else if (!ctrlKey || key !== 'a') return false;
  if (start && end && chooseRange(select, start, end)) announceChange(select);
  return true;
});
