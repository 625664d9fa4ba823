// What keys do. Lightpanda's own editing lacks `maxlength`, numbers, shadow roots and `contenteditable`.

/** @typedef {{ text: string, start: number, end: number }} Draft */

/** What was typed into a field that has no selection or drops what is not yet valid, and its value then. @type {WeakMap<Element, Draft & { value: string }>} */
const drafts = new WeakMap();
/** Fields in which a tap left the caret at a place that only layout could tell. @type {WeakSet<Element>} */
const blindCarets = new WeakSet();
const PICKED_TYPES = /^(date|datetime-local|month|time|week)$/;

/** @param {'keydown' | 'keyup'} type @param {KeyboardEventInit & { key: string }} init */
function dispatchKey(type, init) {
  /** @param {string} name @param {KeyboardEventInit} more */
  const send = (name, more = {}) =>
    dispatchAsUser(focusedElement() ?? document.documentElement, new KeyboardEvent(name, { ...init, ...more, bubbles: true, cancelable: true, composed: true, view: window }));
  const charCode = init.key === 'Enter' ? 13 : [...init.key].length === 1 ? init.key.codePointAt(0) : 0;
  if (send(type) && type === 'keydown' && charCode && isPlainKey(/** @type {KeyboardEvent} */ (init))) send('keypress', { charCode, keyCode: charCode });
}

// The shims act on a stopped key too late to hold back Lightpanda's own action, so that is prevented unseen.
for (const name of ['stopPropagation', 'stopImmediatePropagation']) {
  wrapMember(Event.prototype, name, (native) => function () {
    native.call(this);
    if (!this.isTrusted || !(this instanceof KeyboardEvent) || this.defaultPrevented || Object.hasOwn(this, 'defaultPrevented')) return;
    if (this.type === 'keydown' && isPlainKey(this) && (this.key === 'Enter' || [...this.key].length === 1)) return;
    this.preventDefault();
    const prevented = (/** @type {boolean} */ value) => Object.defineProperty(this, 'defaultPrevented', { value, configurable: true });
    prevented(false);
    this.preventDefault = () => void prevented(true);
  });
}

/** For a tab that a page opened, to which Lightpanda sends no input. */
commands.keys = async (/** @type {{ events: { type: string, key: string, code: string, windowsVirtualKeyCode: number, modifiers: number }[] }} */ { events }) => {
  for (const { type, key, code, windowsVirtualKeyCode: keyCode, modifiers } of events) {
    const [altKey, ctrlKey, metaKey, shiftKey] = [1, 2, 4, 8].map((bit) => Boolean(modifiers & bit));
    dispatchKey(type === 'keyUp' ? 'keyup' : 'keydown', { key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey });
    await undefined;
  }
};

/** @param {HTMLInputElement | HTMLTextAreaElement} field @returns {Draft} */
function draftOf(field) {
  const { value, selectionStart: start } = field;
  if (start !== null) return { text: value, start, end: field.selectionEnd ?? start };
  const draft = drafts.get(field);
  return draft?.value === value ? draft : { text: value, start: value.length, end: value.length };
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field @param {Draft} draft */
function keepDraft(field, draft) {
  if (field.selectionStart === null) drafts.set(field, { ...draft, value: field.value });
  else if (field.selectionStart !== draft.start || field.selectionEnd !== draft.end) field.setSelectionRange(draft.start, draft.end);
}

wrapMember(HTMLInputElement.prototype, 'select', (native) => function () {
  native.call(this);
  const { text } = draftOf(this);
  if (this.selectionStart === null) keepDraft(this, { text, start: 0, end: text.length });
});

/** @param {HTMLElement} element */
function placeCaretByTap(element) {
  if (isTextField(element)) {
    const { text } = draftOf(element);
    keepDraft(element, { text, start: text.length, end: text.length });
    const short = engineNamed || !text || (!text.includes('\n') && textWidthOf(text, styledOf(element)) * 2.5 < (sketchOf(element)?.width ?? 0));
    blindCarets[short ? 'delete' : 'add'](element);
  } else if (element.isContentEditable) {
    getSelection()?.collapse(element, element.childNodes.length);
    blindCarets[(element.textContent?.length ?? 0) > 15 ? 'add' : 'delete'](element);
  }
}

/** Where the character before or after a position ends. @param {string} text @param {number} at @param {number} step */
function stepOver(text, at, step) {
  const next = Math.min(Math.max(at + step, 0), text.length);
  return /[\udc00-\udfff]/.test(text[next] ?? '') ? next + step : next;
}

/** The faults that only a user's typing can give a field, which Lightpanda does not know. @type {WeakMap<Element, string>} */
const typedFaults = new WeakMap();
let faultsWatched = false;

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function typedFaultOf(field) {
  const { text } = draftOf(field);
  if (!text) return '';
  if (!is(field, 'input') || field.type !== 'number') return text.length < field.minLength ? 'Please lengthen this text.' : '';
  if (!field.value) return 'Please enter a number.';
  const steps = (Number(field.value) - Number(field.min || field.defaultValue)) / (Number(field.step) || 1);
  return field.step !== 'any' && Math.abs(steps - Math.round(steps)) > 1e-7 ? 'Please enter a valid value.' : '';
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function judgeTyping(field) {
  const fault = typedFaultOf(field);
  if (fault ? !field.validationMessage : typedFaults.get(field) && typedFaults.get(field) === field.validationMessage) field.setCustomValidity(fault);
  typedFaults.set(field, fault);
  if (!fault || faultsWatched) return;
  faultsWatched = true;
  for (const { prototype } of [HTMLInputElement, HTMLTextAreaElement]) {
    wrapMember(prototype, 'value', (set) => function (value) {
      if (value !== this.value) forgiveTyping(this);
      set.call(this, value);
    }, 'set');
  }
  addEventListener('reset', ({ target }) => is(target, 'form') && [...target.elements].filter(isTextField).forEach(forgiveTyping), true);
}

/** A value that a script or a reset gives has none of those faults. @param {HTMLInputElement | HTMLTextAreaElement} field */
function forgiveTyping(field) {
  if (typedFaults.get(field) === field.validationMessage) field.setCustomValidity('');
}

/** Replaces the selection, or deletes one `step` from the caret. @param {HTMLInputElement | HTMLTextAreaElement} field @param {string} inputType @param {string} data @param {number} step */
function editField(field, inputType, data, step = 0) {
  let { text, start, end } = draftOf(field);
  if (start === end && blindCarets.has(field)) noteGap('where a tap put the caret in a text');
  blindCarets.delete(field);
  if (start === end) [start, end] = [Math.min(start, stepOver(text, start, step)), Math.max(end, stepOver(text, end, step))];
  const edited = text.slice(0, start) + data + text.slice(end);
  const overflows = data && field.maxLength >= 0 && edited.length > field.maxLength && field.type !== 'number';
  if (overflows || (!data && start === end)) return;
  setValue(field, field.type === 'number' ? edited.replace(/^\+|\.$/g, '') : edited);
  keepDraft(field, { text: edited, start: start + data.length, end: start + data.length });
  const judged = field.minLength > 0 || field.type === 'number';
  if (judged) judgeTyping(field);
  dispatchAsUser(field, new InputEvent('input', { inputType, data: step ? null : data, bubbles: true, composed: true }));
  if (judged) judgeTyping(field);
}

/** Edits plain text. Chromium's handling of markup is far richer. @param {HTMLElement} host @param {string} inputType @param {string} data @param {number} step */
function editContent(host, inputType, data, step = 0) {
  const init = { inputType, data: step ? null : data, bubbles: true, composed: true };
  if (host.firstElementChild || data === '\n' || blindCarets.has(host)) noteGap('editing rich text');
  if (!dispatchAsUser(host, new InputEvent('beforeinput', { ...init, cancelable: true }))) return;
  const selection = getSelection();
  if (!selection) return;
  if (!host.contains(selection.anchorNode)) selection.collapse(host, 0);
  const range = selection.getRangeAt(0);
  const replaces = !range.collapsed;
  range.deleteContents();
  let [node, offset] = [range.startContainer, range.startOffset];
  while (node.childNodes[offset - 1] && !is(node.childNodes[offset - 1], 'br')) {
    node = node.childNodes[offset - 1];
    offset = node.nodeValue?.length ?? node.childNodes.length;
  }
  if (!(node instanceof Text)) [node, offset] = [node.insertBefore(document.createTextNode(''), node.childNodes[offset] ?? null), 0];
  const text = /** @type {Text} */ (node);
  const other = replaces ? offset : stepOver(text.data, offset, step);
  if (data === '\n') {
    const rest = text.splitText(offset);
    const line = document.createElement('div');
    rest.replaceWith(line);
    line.append(rest);
    selection.collapse(rest, 0);
  } else {
    text.replaceData(Math.min(offset, other), Math.abs(other - offset), data);
    selection.collapse(text, Math.min(offset, other) + data.length);
  }
  dispatchAsUser(host, new InputEvent('input', init));
}

let focusCheckedAt = -1;

/** Chromium takes the focus from what can no longer have it. Says whether that happened. */
function dropLostFocus() {
  const focused = /** @type {HTMLElement | null} */ (focusedElement());
  const lost = focusCheckedAt !== mutationCount && focused?.ownerDocument === document && focused !== document.body && !canTakeFocus(focused);
  focusCheckedAt = mutationCount;
  if (lost) focused.blur();
  return lost;
}

/** Says whether the element took the edit. @param {Element} element @param {string} inputType @param {string} data @param {number} step */
function editText(element, inputType, data, step = 0) {
  if (dropLostFocus()) return true;
  if (isTextField(element)) editField(element, inputType, data, step);
  else if (/** @type {HTMLElement} */ (element).isContentEditable) editContent(/** @type {HTMLElement} */ (element), inputType, data, step);
  else return false;
  return true;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field @param {KeyboardEvent} event */
function moveCaret(field, { key, shiftKey }) {
  const { text, start, end } = draftOf(field);
  const back = /Left|Home|Up/.test(key);
  const from = back ? start : end;
  const edge = back ? text.slice(0, from).lastIndexOf('\n') + 1 : `${text}\n`.indexOf('\n', from);
  const to = !/Left|Right/.test(key) ? edge : start < end && !shiftKey ? from : stepOver(text, from, back ? -1 : 1);
  if (is(field, 'textarea') && /Up|Down/.test(key)) blindCarets.add(field);
  else if (/Home|End/.test(key) && !is(field, 'textarea')) blindCarets.delete(field);
  keepDraft(field, { text, start: shiftKey && !back ? start : to, end: shiftKey && back ? end : to });
}

defaultAction('keydown', (event, target) => {
  const { key, ctrlKey } = event;
  // The shared shim has closed the topmost layer, and Lightpanda would close another.
  if (key === 'Escape') return true;
  if (key.length === 1 ? !ctrlKey : !isEditable(target)) return false;
  if (ctrlKey && key === 'a') {
    commands.selectAll({});
    return true;
  }
  if (ctrlKey && /^([cvxyz]|Backspace|Delete|Arrow.*)$/.test(key)) noteGap(`the editing shortcut Ctrl+${key}`);
  if (key === 'Backspace') return editText(target, 'deleteContentBackward', '', -1);
  if (key === 'Delete') return editText(target, 'deleteContentForward', '', 1);
  if (!/^(Arrow|Home|End)/.test(key)) return false;
  if (isTextField(target)) moveCaret(target, event);
  else blindCarets.add(target);
  return true;
});

const KEYED_BUTTONS = 'button, summary, input:is([type=button i], [type=submit i], [type=reset i], [type=image i])';

defaultAction('keypress', (event, target) => {
  if (!isPlainKey(event)) return false;
  const focused = /** @type {HTMLElement} */ (focusedElement() ?? target);
  if (event.key !== 'Enter') return editText(focused, 'insertText', event.key);
  if (!focused.matches(`a[href], ${KEYED_BUTTONS}`)) return editText(focused, 'insertLineBreak', '\n');
  focused.click();
  return true;
});

/** The element on which Space went down unprevented. @type {Element | undefined} */
let spaceTarget;
defaultAction('keydown', ({ key }, target) => void (spaceTarget = key === ' ' ? target : undefined));
defaultAction('keyup', ({ key }, target) => {
  if (key !== ' ') return false;
  if (target === spaceTarget && target.matches(`${KEYED_BUTTONS}, input:is([type=checkbox i], [type=radio i])`)) /** @type {HTMLElement} */ (target).click();
  spaceTarget = undefined;
  return true;
});
