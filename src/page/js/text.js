// The text of elements, and finding elements by it.

const TEXTLESS = 'script, style, noscript, template, head, title, select, textarea, datalist, desc';

/**
 * The text that a user can read in an element. `breaks` puts a space around blocks and at line breaks.
 * It gives up soon after `limit` characters, so that large containers cost little.
 * @param {Element} element @param {{ breaks?: boolean, limit?: number, hidden?: boolean }} options
 */
function readableText(element, { breaks = true, limit = Infinity, hidden = false } = {}) {
  const own = engineOf(element);
  let text = '';
  let letters = 0;
  /** @param {Element} at */
  const read = (at) => {
    const display = own.style(at, 'display');
    if (at.matches(TEXTLESS) || (display === 'none' && !hidden)) return;
    const gap = breaks && (is(at, 'br') || !/^(inline|contents|ruby|none|$)/.test(display)) ? ' ' : '';
    const folded = !hidden && is(at, 'details') && !at.open;
    /** @type {boolean | undefined} */
    let visible;
    text += gap;
    for (const child of childrenOf(at)) {
      if (letters > limit) return;
      if (folded && !is(child, 'summary')) continue;
      if (isElement(child)) read(child);
      else if (child.nodeType === Node.TEXT_NODE && (visible ??= hidden || own.style(at, 'visibility') === 'visible')) {
        text += child.nodeValue;
        if (limit < Infinity) letters += normalize(child.nodeValue).length;
      }
    }
    text += gap;
  };
  read(element);
  return normalize(text);
}

/** @param {HTMLSelectElement} select */
const chosenLabels = (select) => [...select.options].filter((option) => option.selected).map(labelOfOption);

/** @param {HTMLOptionElement} option */
const labelOfOption = (option) => normalize(option.getAttribute('label') || option.textContent);

/** What a field shows as its value. A password shows nothing. @param {Element} element */
function shownValue(element) {
  if (is(element, 'select')) return chosenLabels(element).join(', ');
  if (is(element, 'input') && /^(password|checkbox|radio|hidden|file|image|range|color)$/.test(element.type)) return '';
  if (is(element, 'input') && !element.hasAttribute('value') && /^(submit|reset)$/.test(element.type)) {
    return element.type === 'submit' ? 'Submit' : 'Reset';
  }
  return is(element, 'input', 'textarea') ? element.value : '';
}

/** The elements named by an attribute that lists ids. @param {Element} element @param {string} attribute */
function referencedBy(element, attribute) {
  const root = /** @type {Document} */ (element.getRootNode());
  return (element.getAttribute(attribute)?.split(/\s+/) ?? []).flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Labels that stood in for their control in the last text search, by control.
 * @type {WeakMap<Element, Element>}
 */
let matchedLabels = new WeakMap();

/**
 * tapstep's text search: the deepest elements that read `wanted`, or hold it when `partial`.
 * @param {string} wanted @param {(Document | ShadowRoot)[]} roots @param {{ partial: boolean, hidden: boolean }} options
 */
function findByText(wanted, roots, { partial, hidden }) {
  const needle = comparable(wanted);
  /** @param {string} text */
  const fits = (text) => (partial ? composed(text).includes(needle) : composed(text) === needle);
  const limit = partial ? Infinity : needle.normalize('NFD').length;
  /** @param {Element} element */
  const reads = (element) => [false, true].some((breaks) => fits(readableText(element, { breaks, limit, hidden })));

  // A subtree that lacks one of the words cannot match, and `textContent` tells that without styles or layout.
  const words = needle.split(' ');
  const isAscii = /^[ -~]*$/.test(needle);
  /** @param {Element} element @param {boolean} slots */
  const hasWords = (element, slots) => {
    const slotted = slots && (is(element, 'slot') || element.querySelector('slot'));
    const text = slotted ? readableText(element, { hidden: true }) : (element.textContent ?? '').replace(/[\u200b\u00ad]/g, '');
    const searched = isAscii ? text : composed(text);
    return words.every((word) => searched.includes(word));
  };
  /** @type {Element[]} */
  const found = [];
  /** @param {ParentNode} parent @param {boolean} slots @returns {boolean} */
  const search = (parent, slots) => {
    let any = false;
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
      if (!hasWords(child, slots) || child.matches(TEXTLESS)) continue;
      if (search(child, slots)) any = true;
      else if (!is(child, 'slot') && reads(child)) any = found.push(child) > 0;
    }
    return any;
  };
  if (needle) for (const root of roots) search(root, 'host' in root);

  const labelled = found.map((element) => {
    const label = element.closest('label');
    const control = label?.control;
    if (!label || !control || !(label === element || reads(label)) || !(hidden || isShown(element))) return element;
    if (!hidden && !isShown(control)) return element;
    matchedLabels.set(control, element);
    return control;
  });
  const captions = new Set();
  for (const element of queryAll('[aria-label], [aria-labelledby], [alt], input, textarea, select', roots)) {
    const texts = ['aria-label', 'alt', 'placeholder'].map((name) => element.getAttribute(name));
    if ([...texts, shownValue(element)].some((text) => text && fits(normalize(text)))) labelled.push(element);
    if (is(element, 'select')) for (const option of element.options) if (needle && fits(labelOfOption(option))) labelled.push(option);
    // The caption of a field is its label; that of a dialog or region is only its heading.
    if (!element.hasAttribute('aria-labelledby') || !takesInput(element) || !(hidden || isShown(element))) continue;
    const named = referencedBy(element, 'aria-labelledby').flatMap((caption) => found.filter((text) => caption.contains(text)));
    if (named.length && !named.some((text) => element.contains(text))) labelled.push(element);
    for (const text of named) if (!element.contains(text)) captions.add(text);
  }
  const unique = [...new Set(labelled)].filter((element) => !captions.has(element));
  return deepest(hidden ? unique : unique.filter(isShown));
}

/** Maestro's idea of an element's text. @param {Element} element */
function maestroText(element) {
  if (is(element, 'select')) return shownValue(element);
  if (is(element, 'input', 'textarea')) {
    return shownValue(element) || element.getAttribute('placeholder') || element.getAttribute('aria-label') || '';
  }
  let text = '';
  for (let child = element.firstChild; child; child = child.nextSibling) {
    if (child.nodeType === Node.TEXT_NODE) text += child.nodeValue;
  }
  return text.trim();
}

/** @param {Element} element */
function maestroId(element) {
  const names = ['flt-semantics-identifier', 'id', 'aria-label', 'name', 'title', 'for', 'data-testid'];
  return names.map((name) => element.getAttribute(name)).find(Boolean) ?? '';
}
