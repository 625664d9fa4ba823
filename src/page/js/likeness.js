// Copies what the page shows for a trace. `report/html/trace.js` builds it again.
// Style sheets and images go by name, so that each is sent once however many steps show it.

/**
 * A text, or a tag with its attributes as names and values in turn, its children and whatever no attribute tells.
 * @typedef {string | [string, string[], Likeness[], Particulars?]} Likeness
 * @typedef {{ svg?: true, asset?: string, state?: Record<string, unknown>, layer?: true, scroll?: [number, number],
 *   shadow?: Likeness[], frame?: Likeness, quirks?: true }} Particulars
 */

const UNSEEN_TAGS = new Set(['script', 'noscript', 'template', 'meta', 'base', 'title', 'source', 'link']);
const UNCOPIABLE_TAGS = new Set(['canvas', 'video', 'object', 'embed', 'iframe', 'frame']);
/** What would run, load or may hold a credential. */
const LEFT_OUT_ATTRIBUTES = /^(on|src|action$|formaction$|nonce$|autofocus$|value$)|token|secret|csrf|jwt/i;
const LONGEST_IMAGE_SIDE = 1000;

const likenessToken = `${now()}-${Math.random()}`;
/** How to make each asset. @type {Map<string, () => string>} */
const assetMakers = new Map();
/** @type {WeakMap<object, number>} */
const sheetNumbers = new WeakMap();
/** @type {Set<string>} */
let assetsUsed = new Set();
let likenessLacks = false;
let isWatchable = true;
let lastLikeness = '';
let likenessEvents = 0;
let sheetCount = 0;
/** Asking every element for its position would make the engine lay the page out. @type {WeakSet<EventTarget>} */
const scrolledElements = new WeakSet();
addEventListener('scroll', ({ target }) => target && scrolledElements.add(target), true);
for (const type of ['scroll', 'toggle', 'resize']) addEventListener(type, () => likenessEvents++, true);
document.addEventListener('load', () => likenessEvents++, true);

/** @param {string} name @param {() => string} make */
function useAsset(name, make) {
  assetMakers.set(name, make);
  assetsUsed.add(name);
  return name;
}

/** @param {CSSStyleSheet} sheet @returns {string} */
function sheetText(sheet) {
  const textOfRule = (/** @type {CSSRule} */ rule) => {
    const { styleSheet, media } = /** @type {CSSImportRule} */ (rule);
    return styleSheet ? `@media ${media?.mediaText || 'all'} {${sheetText(styleSheet)}}` : rule.cssText;
  };
  try {
    return [...sheet.cssRules].map(textOfRule).join('\n');
  } catch {
    return '';
  }
}

/** @param {CSSStyleSheet} sheet @returns {Likeness[]} */
function sheetLikeness(sheet) {
  try {
    if (!sheetNumbers.has(sheet)) sheetNumbers.set(sheet, ++sheetCount);
    const name = `${sheet.href ?? `${likenessToken}-${sheetNumbers.get(sheet)}`} ${sheet.cssRules.length}`;
    const asset = useAsset(name, () => sheetText(sheet));
    return sheet.disabled ? [] : [['style', ['media', sheet.media?.mediaText ?? ''], [], { asset }]];
  } catch {
    // It is of another origin.
    likenessLacks = true;
    return [];
  }
}

/** Drawing it asks nothing more of the server. @param {HTMLImageElement} image */
function imageUrl(image) {
  try {
    const scale = Math.min(1, LONGEST_IMAGE_SIDE / Math.max(image.naturalWidth, image.naturalHeight));
    const size = { width: Math.ceil(image.naturalWidth * scale), height: Math.ceil(image.naturalHeight * scale) };
    const canvas = Object.assign(document.createElement('canvas'), size);
    canvas.getContext('2d')?.drawImage(image, 0, 0, size.width, size.height);
    return canvas.toDataURL();
  } catch {
    return '';
  }
}

/** @param {Element} element @param {string[]} attributes @returns {Particulars} */
function particularsOf(element, attributes) {
  /** @type {Particulars} */
  const particulars = {};
  if (element.namespaceURI === 'http://www.w3.org/2000/svg') particulars.svg = true;
  if (element.shadowRoot) particulars.shadow = rootLikeness(element.shadowRoot);
  if (scrolledElements.has(element)) particulars.scroll = [element.scrollLeft, element.scrollTop];
  if ((is(element, 'dialog') || attributes.includes('popover')) && element.matches(':modal, :popover-open')) particulars.layer = true;
  if (is(element, 'input') && element.type !== 'hidden' && element.type !== 'file') {
    particulars.state = { checked: element.checked, value: element.type === 'password' ? element.value && '********' : element.value };
  } else if (is(element, 'textarea') || is(element, 'progress') || is(element, 'meter')) {
    particulars.state = { value: element.value };
  } else if (is(element, 'option')) {
    particulars.state = { selected: element.selected };
  } else if (is(element, 'img') && element.naturalWidth) {
    const source = element.currentSrc || element.src;
    particulars.asset = useAsset(source.slice(0, 2000), () => (source.startsWith('data:') ? source : imageUrl(element)));
    attributes.push('width', `${element.width}`, 'height', `${element.height}`);
  } else if (UNCOPIABLE_TAGS.has(element.localName)) {
    const inner = is(element, 'iframe') ? element.contentDocument : null;
    isWatchable = false;
    if (inner?.documentElement) particulars.frame = documentLikeness(inner);
    else likenessLacks ||= shareInView(element) > 0;
  }
  return particulars;
}

/** @param {Node} parent @returns {Likeness[]} */
function childLikenesses(parent) {
  /** @type {Likeness[]} */
  const children = [];
  for (let node = parent.firstChild; node; node = node.nextSibling) {
    const type = node.nodeType;
    if (type === Node.TEXT_NODE) children.push(node.nodeValue ?? '');
    if (type !== Node.ELEMENT_NODE) continue;
    const element = /** @type {Element} */ (node);
    const tag = element.localName;
    const sheet = (tag === 'link' || tag === 'style') && /** @type {HTMLStyleElement} */ (element).sheet;
    if (sheet) children.push(...sheetLikeness(sheet));
    if (sheet || UNSEEN_TAGS.has(tag)) continue;
    const attributes = [];
    for (const name of element.getAttributeNames()) {
      if (!LEFT_OUT_ATTRIBUTES.test(name)) attributes.push(name, name === 'href' && tag === 'a' ? '#' : (element.getAttribute(name) ?? ''));
    }
    const particulars = particularsOf(element, attributes);
    const inner = childLikenesses(element);
    children.push(Object.keys(particulars).length ? [tag, attributes, inner, particulars] : [tag, attributes, inner]);
  }
  return children;
}

/** @param {Document | ShadowRoot} root */
const rootLikeness = (root) => [...childLikenesses(root), ...[...(root.adoptedStyleSheets ?? [])].flatMap(sheetLikeness)];

/** @param {Document} source @returns {Likeness} */
function documentLikeness(source) {
  /** @type {Particulars} */
  const particulars = { scroll: [source.defaultView?.scrollX ?? 0, source.defaultView?.scrollY ?? 0] };
  if (source.compatMode !== 'CSS1Compat') particulars.quirks = true;
  return ['#document', [], rootLikeness(source), particulars];
}

commands.likeness = (/** @type {{ ifChanged: boolean }} */ { ifChanged }) => {
  const state = `${commands.fingerprint({})} ${likenessEvents} ${document.readyState}`;
  if (ifChanged && isWatchable && state === lastLikeness) return undefined;
  [lastLikeness, assetsUsed, likenessLacks, isWatchable] = [state, new Set(), false, true];
  const tree = documentLikeness(document);
  return { tree, assets: [...assetsUsed], lacks: likenessLacks };
};

commands.assets = (/** @type {{ names: string[] }} */ { names }) => Object.fromEntries(names.map((name) => [name, assetMakers.get(name)?.() ?? '']));
