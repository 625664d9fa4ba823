// What keys do in text fields: `beforeinput`, `change`, read-only and numeric fields, and Enter in a form.

/** Each edited field's value before the user's first edit. @type {WeakMap<Element, string>} */
const uneditedValues = new WeakMap();

/** @param {Element} field */
function commitEdit(field) {
  const before = uneditedValues.get(field);
  uneditedValues.delete(field);
  if (before !== undefined && isTextField(field) && field.value !== before) fire(field, 'change');
}

// Before the page's own listeners, since `change` comes ahead of `blur`.
addEventListener('blur', (event) => {
  const [field] = event.composedPath();
  if (isElement(field) && isFromUser(event)) commitEdit(field);
}, true);

/** Says whether the edit is barred. @param {Element} field @param {string} inputType @param {string | null} data */
function barsEdit(field, inputType, data) {
  if (!isTextField(field)) return false;
  if (field.readOnly) return true;
  if (!uneditedValues.has(field)) uneditedValues.set(field, field.value);
  const allowed = field.dispatchEvent(new InputEvent('beforeinput', { inputType, data, bubbles: true, cancelable: true, composed: true }));
  return !allowed || (field.type === 'number' && data !== null && !/[\d.eE+-]/.test(data));
}

defaultAction('keydown', (event, field) => {
  const shortcut = event.ctrlKey && { x: 'deleteByCut', v: 'insertFromPaste' }[event.key];
  const inputType = shortcut || { Backspace: 'deleteContentBackward', Delete: 'deleteContentForward' }[event.key];
  return typeof inputType === 'string' && barsEdit(field, inputType, null);
});

defaultAction('keypress', (event, target) => {
  if (!isPlainKey(event)) return false;
  // A listener may have moved the focus, and the character goes with it.
  const field = focusedElement() ?? target;
  if (event.key !== 'Enter') return barsEdit(field, 'insertText', event.key);
  if (is(field, 'textarea')) return barsEdit(field, 'insertLineBreak', null);
  if (!is(field, 'input') || /^(button|color|file|image|reset|submit)$/.test(field.type)) return false;
  commitEdit(field);
  if (field.form) submitImplicitly(field.form);
  return true;
});

defaultAction('keydown', ({ key }, field) => {
  if (key !== 'Escape' || !is(field, 'input') || field.type !== 'search' || !field.value || field.readOnly) return false;
  setValue(field, '');
  fire(field, 'input', { bubbles: true, composed: true });
  fire(field, 'search');
  return true;
});

// Enter submits the form of a checkbox, and does not check it.
defaultAction('keydown', (event, field) => {
  if (event.key !== 'Enter' || !is(field, 'input') || !/^(checkbox|radio)$/.test(field.type)) return false;
  if (field.form) submitImplicitly(field.form);
  return true;
});

/** @param {HTMLFormElement} form */
function submitImplicitly(form) {
  const root = /** @type {Document} */ (form.getRootNode());
  const controls = [.../** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll('button, input'))].filter((one) => one.form === form);
  const button = controls.find(({ type }) => type === 'submit' || type === 'image');
  if (button) button.click();
  else if (controls.filter(isTextField).length < 2) HTMLFormElement.prototype.requestSubmit.call(form);
}
