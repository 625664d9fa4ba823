// What keys and clicks do to labels, radio buttons, selects, sliders and numbers.

/** @type {Record<string, number | undefined>} */
const ARROW_STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

defaultAction('click', (_, target) => {
  const interactive = lineage(target).find((outer) => outer.matches('label, a[href], button, input, select, textarea'));
  if (is(interactive, 'label') && interactive.control && isEnabled(interactive.control)) interactive.control.focus({ preventScroll: true });
});

/** @param {HTMLInputElement} radio */
function radioGroup(radio) {
  const radios = /** @type {Document} */ (radio.getRootNode()).querySelectorAll('input');
  return [...radios].filter((one) => one === radio || (one.type === 'radio' && one.name && one.name === radio.name && one.form === radio.form));
}

/** @param {HTMLInputElement} radio @param {number} step */
function moveInRadioGroup(radio, step) {
  const group = radioGroup(radio).filter((one) => one === radio || isFocusable(one));
  const next = group[(group.indexOf(radio) + step + group.length) % group.length];
  if (next === radio) return;
  next.focus();
  next.click();
}

let typeAhead = { text: '', time: -Infinity };

/** @param {HTMLSelectElement} select @param {string} key */
function optionForKey(select, key) {
  const options = [...select.options].filter((option) => option.selected || (isEnabled(option) && !option.hidden));
  const at = options.findIndex((option) => option.selected);
  if (key === 'Home' || key === 'End') return options.at(key === 'Home' ? 0 : -1);
  if (key.length > 1) return options[at + (ARROW_STEPS[key] ?? 0)];
  const text = (now() - typeAhead.time < 1000 ? typeAhead.text : '') + key.toLowerCase();
  typeAhead = { text, time: now() };
  // One letter, typed again and again, cycles through the options that start with it.
  const cycles = new Set(text).size === 1;
  const start = Math.max(at + Number(cycles), 0);
  const inTurn = [...options.slice(start), ...options.slice(0, start)];
  return inTurn.find((option) => labelOfOption(option).toLowerCase().startsWith(cycles ? text[0] : text));
}

/** @param {HTMLInputElement} field @param {(value: number, range: { min: number, max: number, step: number }) => number} change */
function adjustNumber(field, change) {
  const limit = (/** @type {string} */ text, /** @type {number} */ unset) => (text !== '' && Number.isFinite(+text) ? +text : unset);
  const slider = field.type === 'range';
  const range = { min: limit(field.min, slider ? 0 : -Infinity), max: limit(field.max, slider ? 100 : Infinity), step: limit(field.step, 1) };
  const before = field.value;
  const wanted = Math.min(Math.max(change(Number(before), range), range.min), range.max);
  setValue(field, String(Number(wanted.toPrecision(12))));
  uneditedValues.delete(field);
  if (field.value !== before) announceChange(field);
}

defaultAction('keydown', (event, control) => {
  const { key } = event;
  const arrow = ARROW_STEPS[key];
  if (!isPlainKey(event)) return false;
  // Shift with an arrow extends the choice, which is each engine's own matter.
  if (is(control, 'select') && !(control.multiple && event.shiftKey && arrow) && (arrow || key === 'Home' || key === 'End' || (key.length === 1 && key !== ' '))) {
    const option = optionForKey(control, key);
    if (option && !option.selected) {
      control.selectedIndex = option.index;
      announceChange(control);
    }
    return true;
  }
  if (!is(control, 'input')) return false;
  const rise = key === 'ArrowUp' || key === 'ArrowRight' ? 1 : -1;
  if (control.type === 'radio' && arrow) moveInRadioGroup(control, arrow);
  else if (control.type === 'number' && /^Arrow(Up|Down)$/.test(key) && !control.readOnly) adjustNumber(control, (value, { step }) => value + rise * step);
  else if (control.type !== 'range') return false;
  else if (arrow) adjustNumber(control, (value, { step }) => value + rise * step);
  else if (key === 'Home' || key === 'End') adjustNumber(control, (_, { min, max }) => (key === 'Home' ? min : max));
  else if (key.startsWith('Page')) adjustNumber(control, (value, { min, max }) => value + ((key === 'PageUp' ? 1 : -1) * (max - min)) / 10);
  else return false;
  return true;
});

defaultAction('mousedown', (event, slider) => {
  if (!is(slider, 'input') || slider.type !== 'range' || !isFromUser(event) || engine.aimWithoutLayout) return;
  // Chromium's thumb is 16 pixels wide, and its middle stops that far from the ends.
  const { left, width } = slider.getBoundingClientRect();
  adjustNumber(slider, (_, { min, max }) => min + ((max - min) * (event.clientX - left - 8)) / (width - 16));
});
