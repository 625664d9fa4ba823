// Moving the caret in editable regions, which Servo can type in but not move through.

/** @param {Element} element */
function editingHost(element) {
  return /** @type {HTMLElement | undefined} */ (lineage(element).findLast((outer) => /** @type {HTMLElement} */ (outer).isContentEditable));
}

/** @typedef {{ node: Node, offset: number, line: number }} Caret */

/** Every place that the caret can stand, in order, with the number of its line as breaks and blocks give it. @param {Element} host */
function caretStops(host) {
  /** @type {Caret[]} */
  const stops = [];
  let line = 0;
  /** @param {Node} node @param {number} offset */
  const lineStart = (node, offset) => stops.at(-1)?.line !== line && stops.push({ node, offset, line });
  const endLine = () => (line += Number(stops.at(-1)?.line === line));
  /** @param {Node} parent */
  const walk = (parent) => {
    parent.childNodes.forEach((node, index) => {
      if (node.nodeType === Node.TEXT_NODE && (node.nodeValue?.trim() || stops.at(-1)?.line === line)) {
        lineStart(node, 0);
        let offset = 0;
        for (const character of node.nodeValue ?? '') stops.push({ node, offset: (offset += character.length), line });
      } else if (is(node, 'br')) {
        lineStart(parent, index);
        line++;
      } else if (isElement(node) && node.getAttribute('contenteditable') !== 'false') {
        const block = !engine.style(node, 'display').startsWith('inline');
        if (block) endLine();
        walk(node);
        if (block) endLine();
      }
    });
  };
  walk(host);
  return stops;
}

/** @param {Caret[]} stops @param {Node} node @param {number} offset */
function stopAt(stops, node, offset) {
  const here = document.createRange();
  here.setStart(node, offset);
  return Math.max(0, stops.findLastIndex((stop) => here.comparePoint(stop.node, stop.offset) <= 0 || (stop.offset === 0 && node.childNodes[offset]?.contains(stop.node))));
}

/** @param {Caret[]} stops @param {number} at @param {KeyboardEvent} event @returns {Caret | undefined} */
function stopAfterKey(stops, at, { key, ctrlKey }) {
  const inLine = (/** @type {number} */ line) => stops.filter((stop) => stop.line === line);
  const { line } = stops[at];
  if (key === 'Home' || key === 'End') return (ctrlKey ? stops : inLine(line)).at(key === 'Home' ? 0 : -1);
  if (key === 'ArrowLeft' || key === 'ArrowRight') return stops[at + (key === 'ArrowLeft' ? -1 : 1)];
  const next = inLine(line + (key === 'ArrowUp' ? -1 : 1));
  return next[inLine(line).indexOf(stops[at])] ?? next.at(-1) ?? stops.at(key === 'ArrowUp' ? 0 : -1);
}

defaultAction('keydown', (event, target) => {
  const host = isField(target) ? undefined : editingHost(target);
  const selection = getSelection();
  if (!host || !selection?.focusNode) return false;
  const format = event.ctrlKey && { b: 'bold', i: 'italic', u: 'underline' }[event.key];
  if (format) return document.execCommand(format);
  const all = event.ctrlKey && event.key === 'a';
  if (!all && !/^(Arrow|Home$|End$)/.test(event.key)) return false;
  const stops = caretStops(host);
  const [first, last] = [stops[0], stops.at(-1)];
  if (!last) return true;
  if (all) selection.setBaseAndExtent(first.node, first.offset, last.node, last.offset);
  else if (!selection.isCollapsed && !event.shiftKey && /Left|Right/.test(event.key)) {
    selection[event.key === 'ArrowLeft' ? 'collapseToStart' : 'collapseToEnd']();
  } else {
    const stop = stopAfterKey(stops, stopAt(stops, selection.focusNode, selection.focusOffset), event);
    if (stop) selection[event.shiftKey ? 'extend' : 'collapse'](stop.node, stop.offset);
  }
  return true;
});

/** @param {number} x @param {number} y */
function caretAtPoint(x, y) {
  const element = document.elementFromPoint(x, y);
  const range = document.createRange();
  const gaps = (element ? caretStops(element) : []).map((stop) => {
    range.setStart(stop.node, stop.offset);
    range.collapse(true);
    const { left, top, bottom } = range.getBoundingClientRect();
    return { stop, gap: 1000 * Math.max(0, top - y, y - bottom) + Math.abs(left - x) };
  });
  return gaps.sort((a, b) => a.gap - b.gap)[0]?.stop ?? (element && { node: element, offset: 0 });
}

supply(Document.prototype, {
  /** @param {number} x @param {number} y */
  caretPositionFromPoint(x, y) {
    const caret = caretAtPoint(x, y);
    return caret && { offsetNode: caret.node, offset: caret.offset };
  },
  /** @param {number} x @param {number} y */
  caretRangeFromPoint(x, y) {
    const [caret, range] = [caretAtPoint(x, y), document.createRange()];
    if (caret) range.setStart(caret.node, caret.offset);
    return caret && range;
  },
});

// The second press of a double click selects a word.
defaultAction('mousedown', (event, target) => {
  if (event.detail !== 2 || !event.isTrusted) return;
  if (isTextField(target)) return void (/\s/.test(target.value) || nativeSetTimeout(() => target.select()));
  const caret = engine.style(target, 'user-select') === 'none' ? null : caretAtPoint(event.clientX, event.clientY);
  const words = caret?.node.nodeValue?.matchAll(/[\p{L}\p{N}_]+/gu) ?? [];
  const word = [...words].find(({ index, 0: { length } }) => caret && index <= caret.offset && caret.offset <= index + length);
  if (!caret || !word) return;
  const select = () => getSelection()?.setBaseAndExtent(caret.node, word.index, caret.node, word.index + word[0].length);
  addEventListener('mouseup', select, { capture: true, once: true });
});

addEventListener('input', (event) => {
  const typed = event instanceof InputEvent && event.inputType === 'insertText' && !isField(/** @type {Element} */ (event.target));
  const selection = typed ? getSelection() : null;
  const text = selection?.focusNode;
  if (!typed || !text?.nodeValue) return;
  // Servo leaves out the character that was typed.
  if (!event.data) Object.defineProperty(event, 'data', { value: Array.from(text.nodeValue.slice(0, selection?.focusOffset)).pop() });
  // An empty line holds a <br>, which Chromium drops with the line's first character.
  const placeholder = !text.previousSibling && text.nodeValue === event.data ? text.nextSibling : null;
  if (is(placeholder, 'br') && !placeholder.nextSibling && !placeholder.attributes.length) placeholder.remove();
}, true);
