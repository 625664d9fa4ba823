// Reads style sheets from their text, since Lightpanda's own copies lose imports and nested rules.

/** @typedef {{ name: string, value: string, important: boolean }} Declaration */
/** @typedef {{ selector: string, text: string, conditions: string[], layer: string, names?: string[], declarations?: Declaration[], compiled?: CompiledSelector[] }} SheetRule */
/** `definitions` has the last keyframe and all keyframes of an animation, or an `@property`, by name. @typedef {{ rules: SheetRule[], layers: string[], definitions: Map<string, { last: string, all: string }>, unread?: string }} Sheet */

const CSS_LITERAL = /\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'|url\([^"')]*\)|\\[\da-f]{1,6} ?|\\[^]/gi;

/** Moves the punctuation of strings and escapes into private-use characters, so that plain patterns can split CSS. @param {string} css */
function maskCss(css) {
  /** @param {number} base @param {number} code */
  const mask = (base, code) => (code < 128 ? String.fromCharCode(base + code) : String.fromCodePoint(Math.min(code, 0x10ffff)));
  return css.replace(CSS_LITERAL, (literal) => {
    if (literal[0] === '/') return '';
    if (literal[0] === '\\') return mask(0xf700, /^\\[\da-f]/i.test(literal) ? parseInt(literal.slice(1), 16) : literal.charCodeAt(1));
    const start = /^u/i.test(literal) ? 4 : 1;
    const inside = literal.slice(start, -1).replace(/[{};:,()[\]&!\s]/g, (sign) => mask(0xf780, sign.charCodeAt(0)));
    return literal.slice(0, start) + inside + literal.at(-1);
  });
}

/** @param {string} text @param {(character: string) => string} escape */
function unmaskCss(text, escape = CSS.escape) {
  return text.replace(/[\uf700-\uf7ff]/g, (masked) => {
    const plain = String.fromCharCode(masked.charCodeAt(0) & 127);
    return masked < '\uf780' ? escape(plain) : plain;
  });
}

/** @param {string} masked @returns {Declaration[]} */
function parseDeclarations(masked) {
  return masked.split(';').map((text) => {
    const colon = text.indexOf(':');
    const name = text.slice(0, Math.max(colon, 0)).trim();
    const bang = text.includes('!') ? text.search(/!\s*important/i) : -1;
    const value = text.slice(colon + 1, bang < 0 ? undefined : bang).trim().replace(/\s+/g, ' ');
    return { name: name.startsWith('--') ? name : name.toLowerCase(), value, important: bang >= 0 };
  });
}

/** @param {string} outer @param {string} inner */
function nestSelector(outer, inner) {
  const parent = `:is(${outer})`;
  const lead = splitCss(outer, ',').length > 1 ? parent : outer;
  const nest = (/** @type {string} */ one) => (one.includes('&') ? one.replace(/^&/, () => lead).replaceAll('&', () => parent) : `${lead} ${one}`);
  return splitCss(inner, ',').map(nest).join(',');
}

let anonymousLayers = 0;

/** @typedef {{ selector: string, conditions: string[], layer: string, defines?: string }} RuleContext */

/** The context of the rules in a block. @param {Sheet} sheet @param {RuleContext} outer @param {string} prelude @returns {RuleContext} */
function enterBlock(sheet, outer, prelude) {
  if (outer.defines) return { ...outer, selector: prelude };
  if (prelude[0] !== '@') {
    return { selector: outer.selector ? nestSelector(outer.selector, prelude.replaceAll(':scope', '&')) : prelude, conditions: outer.conditions, layer: outer.layer };
  }
  const [, kind, name] = /^@(?:-webkit-)?([\w-]*)\s*(.*)$/s.exec(prelude) ?? [];
  if (kind === 'keyframes' || kind === 'property') {
    sheet.definitions.set(name, { last: '', all: '' });
    return { ...outer, defines: name };
  }
  if (kind === 'layer') {
    const layer = `${outer.layer}.${name || ++anonymousLayers}`;
    sheet.layers.push(layer);
    return { ...outer, layer };
  }
  const scope = kind === 'scope' ? `:where(${/^\((.*?)\)(\s*to\b|$)/s.exec(name)?.[1] ?? '*'})` : '';
  return { ...outer, selector: scope || outer.selector, conditions: [...outer.conditions, prelude] };
}

/** @param {Sheet} sheet @param {string} statement @param {RuleContext} context @param {string[]} urls */
function readImport(sheet, statement, context, urls) {
  const form = /^@import\s*(?:url\(\s*)?["']?([^"')]*)["']?\s*\)?\s*(layer(?:\((.*?)\))?)?\s*(?:supports(\(.*?\)+))?(.*)$/is;
  const [, address = '', layered, layer = '', supports, media = ''] = form.exec(statement) ?? [];
  const preludes = [layered && `@layer ${layer}`, supports && `@supports ${supports}`, `@media ${media}`];
  const inner = preludes.reduce((outer, prelude) => (prelude ? enterBlock(sheet, outer, prelude) : outer), context);
  const url = URL.parse(unmaskCss(address), urls.at(-1))?.href;
  if (url && !urls.includes(url)) readSheetAt(sheet, url, inner, urls);
}

/** @param {Sheet} sheet @param {string} url @param {RuleContext} context @param {string[]} importers */
function readSheetAt(sheet, url, context, importers) {
  const answer = requestNow(url);
  if (answer) {
    const typed = /^text\/css|^$/i.test(answer.getResponseHeader('content-type') ?? '') || document.compatMode !== 'CSS1Compat';
    if (answer.status < 300 && typed) readSheet(sheet, answer.responseText, context, [...importers, answer.responseURL || url]);
    return;
  }
  // Another origin may refuse a script what it gives a link.
  sheet.unread = `the style sheet ${url} cannot be read in full`;
  const native = [...document.styleSheets].find(({ href }) => href === url);
  if (native) readSheet(sheet, nativeSheetText(native), context, [...importers, url]);
}

/** @param {Sheet} sheet @param {string} css @param {RuleContext} start @param {string[]} urls the sheet's address, after those of its importers */
function readSheet(sheet, css, start, urls) {
  const stack = [start];
  const parts = maskCss(css).split(/([{}])/);
  for (let at = 0; at < parts.length; at += 2) {
    const context = stack[stack.length - 1];
    const opens = parts[at + 1] === '{';
    const end = opens ? parts[at].lastIndexOf(';') + 1 : Infinity;
    const text = parts[at].slice(0, end).trim();
    const { selector, conditions, layer, defines } = context;
    const definition = defines && sheet.definitions.get(defines);
    if (definition) {
      definition.all += `;${text}`;
      if (/\bto\b|100%/.test(selector)) definition.last += `;${text}`;
    } else if (text && selector) sheet.rules.push({ selector, text, conditions, layer });
    else if (text) {
      for (const statement of splitCss(text, ';')) {
        if (/^@layer\b/.test(statement)) sheet.layers.push(...splitCss(statement.slice(6), ',').map((name) => `${layer}.${name}`));
        else if (/^@import\b/i.test(statement) && at === 0) readImport(sheet, statement, context, urls);
      }
    }
    if (opens) stack.push(enterBlock(sheet, context, parts[at].slice(end).trim()));
    else if (stack.length > 1) stack.pop();
  }
}

/** @param {CSSStyleSheet} native */
const nativeSheetText = (native) => [...native.cssRules].map((rule) => rule.cssText).join('');

/** By media and text or address. @type {Map<string, Sheet>} */
const parsedSheets = new Map();

/** @param {string} source the text, or the address of a link @param {string} media @param {boolean} linked */
function parsedSheet(source, media, linked) {
  const key = media + source;
  let sheet = parsedSheets.get(key);
  if (!sheet) {
    if (parsedSheets.size > 20000) parsedSheets.clear();
    parsedSheets.set(key, (sheet = { rules: [], layers: [], definitions: new Map() }));
    const context = { selector: '', conditions: media ? [`@media ${media}`] : [], layer: '' };
    if (linked) readSheetAt(sheet, source, context, []);
    else readSheet(sheet, source, context, [document.baseURI]);
  }
  return sheet;
}

/** What scripts did to a sheet. After a change other than these, only Lightpanda's copy tells. @type {WeakMap<CSSStyleSheet, { text?: string, appended: string[] } | 'native'>} */
const sheetEdits = new WeakMap();
let sheetEditCount = 0;
const { insertRule: nativeInsertRule, deleteRule: nativeDeleteRule } = CSSStyleSheet.prototype;

for (const name of ['insertRule', 'deleteRule', 'replace', 'replaceSync']) {
  wrapMember(CSSStyleSheet.prototype, name, (native) => function (...args) {
    const outcome = native.apply(this, args);
    const edits = sheetEdits.get(this) ?? { appended: [] };
    const appends = name === 'insertRule' && edits !== 'native' && outcome === this.cssRules.length - 1;
    if (appends) edits.appended.push(String(args[0]));
    sheetEdits.set(this, appends ? edits : name.startsWith('replace') ? { text: String(args[0]), appended: [] } : 'native');
    sheetEditCount++;
    return outcome;
  });
}
wrapMember(CSSStyleSheet.prototype, 'disabled', (set) => function (value) {
  sheetEditCount++;
  set.call(this, value);
}, 'set');
wrapMember(CSSStyleRule.prototype, 'style', (get) => function () {
  noteGap('the page edits a CSS rule in place');
  return get.call(this);
}, 'get');

supply(HTMLLinkElement.prototype, {
  get sheet() {
    return [...document.styleSheets].find(({ ownerNode }) => ownerNode === this) ?? null;
  },
  get disabled() {
    return this.hasAttribute('disabled');
  },
  set disabled(value) {
    this.toggleAttribute('disabled', Boolean(value));
  },
});

/** @param {CSSStyleSheet | null} native @param {string} source @param {string} media @param {boolean} linked */
function editedSheet(native, source, media = '', linked = false) {
  const edits = native ? sheetEdits.get(native) : undefined;
  if (native?.disabled) return [];
  if (native && edits === 'native') return [parsedSheet(nativeSheetText(native), media, false)];
  const { text, appended = [] } = typeof edits === 'object' ? edits : {};
  return [parsedSheet(text ?? source, media, linked && text === undefined), ...appended.map((rule) => parsedSheet(rule, media, false))];
}

/** The sheets of a root's `<style>` and `<link>` elements, in order. @param {Document | ShadowRoot} root */
function ownedSheets(root) {
  const owners = /** @type {NodeListOf<HTMLStyleElement | HTMLLinkElement>} */ (root.querySelectorAll('style, link[rel~=stylesheet i][href]'));
  return [...owners].flatMap((owner) => {
    const linked = is(owner, 'link');
    if (owner.disabled || (linked && /alternate/i.test(owner.rel)) || !/^(text\/css)?$/i.test(owner.getAttribute('type') ?? '')) return [];
    return editedSheet(sheetEditCount ? owner.sheet : null, linked ? owner.href : (owner.textContent ?? ''), owner.getAttribute('media') ?? '', linked);
  });
}
