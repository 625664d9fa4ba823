// Selectors in a form that Lightpanda can match: without the states and shadow forms that it lacks.

/**
 * `subject` says what `css` is matched against: the element, a root's host, a slotted child or a part's host.
 * `host` is what a root's host must match, and `key` an id, class or tag that the element must have.
 * @typedef {{ css: string, subject: 'own' | 'host' | 'slotted' | 'part', host: string, part: string, pseudo: string, key: string, specificity: number, stateful: boolean, unknown?: string }} CompiledSelector
 */

/** The element under the pointer, and all that hold it. @type {Element[]} */
let hoverLine = [];
/** @type {Set<Element>} */
const shownPopovers = new Set();
/** Fields that the user has changed or tried to submit. @type {Set<Field>} */
const triedFields = new Set();
let focusCameByKey = true;

/** @param {(input: HTMLInputElement) => unknown} test */
const inputsWhere = (test) => /** @type {HTMLInputElement[]} */ (queryAll('input')).filter(test);
/** @param {HTMLInputElement} input */
const isOutOfRange = ({ validity }) => validity.rangeOverflow || validity.rangeUnderflow;

/** The elements in each state that Lightpanda does not track. @type {Record<string, () => Element[]>} */
const STATES = {
  hover: () => hoverLine,
  modal: () => topLayer.filter((layer) => is(layer, 'dialog')),
  'popover-open': () => [...shownPopovers],
  'focus-visible': () => queryAll(':focus').filter((focused) => focusCameByKey || isEditable(focused)),
  'user-valid': () => [...triedFields].filter((field) => field.validity.valid),
  'user-invalid': () => [...triedFields].filter((field) => !field.validity.valid),
  'in-range': () => inputsWhere((input) => (input.min || input.max) && !isOutOfRange(input)),
  'out-of-range': () => inputsWhere(isOutOfRange),
  'placeholder-shown': () => queryAll('[placeholder]').filter((field) => isTextField(field) && !field.value),
  default: () => queryAll('input[checked], option[selected]'),
  indeterminate: () => inputsWhere((input) => (input.type === 'radio' ? !radioGroup(input).some((one) => one.checked) : input.indeterminate)),
};
const OWN_STATES = RegExp(`:(${Object.keys(STATES).join('|')})(?![\\w-])`, 'g');

addEventListener('pointerdown', () => (focusCameByKey = false), true);
for (const type of ['change', 'invalid']) {
  addEventListener(type, ({ target }) => void (isElement(target) && isField(target) && !checkingQuietly && triedFields.add(target)), true);
}

/** @param {string} selector */
function specificityOf(selector) {
  /** @param {string} flat */
  const weigh = (flat) => {
    let total = 0;
    for (const [part] of flat.matchAll(/§\d+|(::|[#.:])?[^\s>+~*#.:§]+/g)) {
      total += part[0] === '§' ? Number(part.slice(1)) : part[0] === '#' ? 4096 : /^(\.|:(?!:|before|after))/.test(part) ? 64 : 1;
    }
    return total;
  };
  let rest = selector.replace(/\[[^\]]*\]/g, '§64');
  for (let before = ''; before !== rest && rest.includes('('); ) {
    before = rest;
    rest = rest.replace(/::?([\w-]+)\(([^()]*)\)/g, (_, name, list) => {
      const inner = /^(is|not|has|host|slotted)$/.test(name) ? Math.max(...list.split(',').map(weigh)) : 0;
      return `§${inner + (/^(is|not|has|where)$/.test(name) ? 0 : /^(slotted|part)$/.test(name) ? 1 : 64)}`;
    });
  }
  return Math.min(weigh(rest), 2 ** 18 - 1);
}

/** Undefined for a selector that picks nothing of note. @param {string} masked @returns {CompiledSelector | undefined} */
function compileSelector(masked) {
  const [, bare, pseudo = ''] = /^(.*?)(?:::?(before|after))?$/s.exec(masked) ?? [];
  /** @type {CompiledSelector} */
  const compiled = { css: '', subject: 'own', host: '', part: '', pseudo, key: '*', specificity: specificityOf(masked), stateful: false };
  let css = bare.replace(/(^|[\s>+~])$/, '$1*');
  if (css.includes(':')) {
    const host = /^:host(?:\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?(?![\w-])\s*(.*)$/s.exec(css);
    if (host) {
      compiled.host = unmaskCss(host[1] ?? '*');
      if (!host[2]) compiled.subject = 'host';
      css = host[2].replace(/^>\s*([^\s>+~:]*)/, '$1:not(*>*)') || '*';
    }
    const [, outer, form, inner] = /^(.*)::(slotted|part)\((.*)\)$/s.exec(css) ?? [];
    if (form) compiled.subject = form === 'part' ? 'part' : 'slotted';
    if (form === 'part') [css, compiled.part] = [outer.replace(/(^|[\s>+~])$/, '$1*'), inner];
    else if (form) css = inner;
    if (form === 'slotted' && !/^(slot)?$/.test(outer)) compiled.unknown = `the selector ${unmaskCss(masked)}`;
    if (css.includes('::details-content')) return { ...compiled, css: 'details *', unknown: '::details-content' };
    if (css.includes('::')) return undefined;
    css = css.replace(/:open\b/g, '[open]').replace(/:(active|(-webkit-)?autofill|fullscreen)\b/g, ':not(*)');
    css = css.replace(/:((dir|state|host-context)\([^)]*\)|host\b)/g, (lacking) => {
      compiled.unknown = `the selector ${lacking}`;
      return ':is(*)';
    });
    compiled.stateful = (css + compiled.host).search(OWN_STATES) >= 0;
  }
  let skeleton = css.replace(/\[[^\]]*\]/g, ':');
  for (let before = ''; before !== skeleton; ) [before, skeleton] = [skeleton, skeleton.replace(/\([^()]*\)/g, '')];
  const last = /[^\s>+~]*$/.exec(skeleton)?.[0] ?? '';
  const key = /[#.][^#.:]+/.exec(last)?.[0] ?? /^[a-z][\w-]*/i.exec(last)?.[0].toLowerCase();
  if (key && compiled.subject !== 'part') compiled.key = unmaskCss(key, String);
  compiled.css = unmaskCss(css);
  return compiled;
}

/** One selector that Chromium does not know makes it drop the whole list. @param {string} list */
function compileSelectors(list) {
  if (/:-(moz|ms|o)-/.test(list.replace(/:(is|where)\(.*\)/s, ''))) return [];
  const all = splitCss(list, ',').flatMap((one) => compileSelector(one) ?? []);
  const [, refused] = withMisgiving(() => all.forEach(({ css, stateful }) => css.includes(':') && matchesCss(document.documentElement, css, stateful)));
  return refused ? all.map((one) => ({ ...one, unknown: refused })) : all;
}

/** A selector for just this element within its own root. @param {Element} element @returns {string} */
function pathTo(element) {
  let position = 1;
  for (let before = element.previousElementSibling; before; before = before.previousElementSibling) position++;
  return `${element.parentElement ? `${pathTo(element.parentElement)}>` : ':not(*>*)'}:nth-child(${position})`;
}

/** Spells each state as the list of the elements that are in it. @param {string} css @param {Node} root */
function withStates(css, root) {
  return css.replace(OWN_STATES, (_, state) => {
    const own = STATES[state]().filter((element) => element.getRootNode() === root);
    // The innermost hovered element stands for those around it.
    if (state === 'hover' && own.length) {
      const steps = pathTo(own[0]).slice(':not(*>*)'.length).split('>');
      return `:is(${steps.map((_, at) => `:not(*>*)${steps.slice(0, at + 1).join('>')}`)})`;
    }
    return own.length ? `:is(${own.map(pathTo)})` : ':not(*)';
  });
}

const { matches: nativeMatches } = Element.prototype;

/** @param {Element} element @param {string} css @param {boolean} stateful */
function matchesCss(element, css, stateful = false) {
  try {
    return nativeMatches.call(element, stateful ? withStates(css, element.getRootNode()) : css);
  } catch {
    return guess(`the selector ${css}`, false);
  }
}

/** Whether the selector could match if the pointer were elsewhere. @param {Element} element @param {string} css */
const hangsOnHover = (element, css) => css.includes(':hover') && matchesCss(element, css.replace(/:not\(:hover\)|:hover/g, ':is(*)'), true);

let statesExposed = false;

/** Lets the page's own `matches` see the top layer, once it uses one. */
function exposeStates() {
  if (statesExposed) return;
  statesExposed = true;
  wrapMember(Element.prototype, 'matches', (native) => function (css) {
    return native.call(this, withStates(String(css), this.getRootNode()));
  });
}
