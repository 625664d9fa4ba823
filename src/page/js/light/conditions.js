// Media queries and `@supports`, of which Lightpanda knows only `min-width` and its like.

/** Splits at a character outside brackets. @param {string} text @param {string} separator */
function splitCss(text, separator) {
  const parts = [];
  let open = '';
  for (const part of text.split(separator)) {
    open += part;
    if (open.includes('(') && open.split('(').length > open.split(')').length) open += separator;
    else {
      if (open.trim()) parts.push(open.trim());
      open = '';
    }
  }
  return parts;
}

/** Works through `not`, `and`, `or` and brackets. @param {string} text @param {(term: string) => boolean} test @returns {boolean} */
function holdsCondition(text, test) {
  const [first = '', ...rest] = splitCss(text.replace(/\)(and|or)\b/g, ') $1').replace(/\b(not|and|or)\(/g, '$1 ('), ' ');
  if (first === 'not' || first === 'only') return (first === 'only') === holdsCondition(rest.join(' '), test);
  /** @param {string} term */
  const holdsTerm = (term) => {
    const inner = term.startsWith('(') ? term.slice(1, -1).trim() : term;
    return /^(\(|not\b)/.test(inner) ? holdsCondition(inner, test) : test(inner);
  };
  if (!rest.length) return holdsTerm(first);
  const others = rest.slice(1).join(' ');
  return rest[0] === 'or' ? holdsTerm(first) || holdsCondition(others, test) : holdsTerm(first) && holdsCondition(others, test);
}

/** What a desktop with a mouse answers. @type {Record<string, () => string | number>} */
const MEDIA_FEATURES = {
  width: () => innerWidth,
  height: () => innerHeight,
  'aspect-ratio': () => innerWidth / innerHeight,
  orientation: () => (innerWidth > innerHeight ? 'landscape' : 'portrait'),
  resolution: () => 1,
  'pixel-ratio': () => 1,
  color: () => 8,
  hover: () => 'hover',
  pointer: () => 'fine',
  scripting: () => 'enabled',
  'display-mode': () => 'browser',
  'forced-colors': () => 'none',
  'prefers-color-scheme': () => (settings.dark ? 'dark' : 'light'),
  'prefers-contrast': () => 'no-preference',
  'prefers-reduced-motion': () => 'no-preference',
  'prefers-reduced-transparency': () => 'no-preference',
};

/** @param {string} term */
function holdsMediaFeature(term) {
  if (/^(all|screen|print|speech)$/.test(term)) return term === 'all' || term === 'screen';
  if (/^-(ms|moz|o)-|--moz-/.test(term)) return false;
  const range = term.replace(/^(?:-webkit-)?(min|max)-([\w-]+)\s*:/, (_, end, name) => name + (end === 'min' ? '>=' : '<='));
  const parts = range.replace(/\b(any|device)-|-webkit-/g, '').split(/\s*([<>]=?|[=:])\s*/);
  if (!parts.some((part) => Object.hasOwn(MEDIA_FEATURES, part))) return guess(`the media query (${term})`, false);
  if (window !== top && /width|height|ratio|orientation/.test(term)) guess(`the media query (${term}) in a frame, whose size is unknown`, true);
  const values = parts.map((part) => {
    if (Object.hasOwn(MEDIA_FEATURES, part) && (part === parts[0] || parts[1] !== ':')) return MEDIA_FEATURES[part]();
    if (!/\d/.test(part)) return part;
    return part.endsWith('dpi') ? parseFloat(part) / 96 : pixels(part.replace(/(\d)(dppx|x)$/, '$1'), NaN, 16);
  });
  if (values.length === 1) return !/^(none|no-preference|0)$/.test(String(values[0]));
  if (values.some(Number.isNaN)) return guess(`the media query (${term})`, false);
  return parts.every((sign, at) => {
    const [left, right] = [values[at - 1], values[at + 1]];
    return at % 2 === 0 || (left === right ? /[=:]/.test(sign) : sign[0] === '<' ? left < right : sign[0] === '>' && left > right);
  });
}

/** @param {string} list */
function holdsMedia(list) {
  const queries = splitCss(list.toLowerCase().replace(/\s+/g, ' '), ',');
  return !queries.length || queries.some((query) => holdsCondition(query, holdsMediaFeature));
}

/** The values that Chromium accepts. It drops a declaration with any other. @type {Record<string, RegExp | undefined>} */
const CSS_KEYWORDS = {
  display: /^(none|contents|(-webkit-)?(inline-)?(box|flex)|(inline-)?(grid|table|block)|inline|flow(-root)?|list-item|table-[a-z-]+|ruby(-text)?|math|(block|inline) [a-z -]+)$/,
  visibility: /^(visible|hidden|collapse)$/,
  position: /^(static|relative|absolute|fixed|sticky)$/,
  'pointer-events': /^(auto|none|all|visible[a-z]*|painted|fill|stroke|bounding-box)$/,
};

/** @param {string} term */
function holdsSupportTerm(term) {
  const [, property, value] = /^([\w-]+)\s*:\s*(.*)$/s.exec(term) ?? [];
  if (/-(moz|ms|apple|o)-|-webkit-(touch-callout|hyphens|overflow-scrolling|backdrop)|^(hanging-punctuation|margin-trim)/.test(term)) return false;
  if (/^(--|(gap|inset|aspect-ratio|backdrop-filter|container-type):|color: ?(color-mix|oklch)|selector\(:(has|is|focus-visible)\b)/.test(term)) return true;
  const known = !property || property in document.createElement('p').style;
  return CSS_KEYWORDS[property]?.test(value) ?? guess(`@supports (${term})`, known);
}

/** Whether the rules inside an at-rule apply. @param {string} prelude */
function holdsAtRule(prelude) {
  const [, name, text] = /^@([\w-]*)\s*(.*)$/s.exec(prelude) ?? [];
  if (name === 'media') return holdsMedia(text);
  if (name === 'supports') return holdsCondition(text.toLowerCase(), holdsSupportTerm);
  if (name === 'scope') return guess('@scope', true);
  if (name !== 'container') return false;
  // The viewport is the best guess at a container's size.
  return guess(prelude, holdsMedia(text.replace(/^(?!not\b)[\w-]+\s+/, '').replaceAll('inline-size', 'width')));
}

/** Pixels in each unit, but those that depend on the element. @type {Record<string, number | undefined>} */
const CSS_UNITS = { '': 1, px: 1, rem: 16, pt: 4 / 3, pc: 16, in: 96, cm: 37.8, mm: 3.78, s: 1000, ms: 1 };

/** A length, or a time in milliseconds. NaN for a keyword or an unknown form. @param {string} text @param {number} whole what 100% is @param {number} em */
function pixels(text, whole = NaN, em = 16) {
  if (!/\d/.test(text)) return NaN;
  if (/^-?[\d.]+(px)?$/.test(text)) return parseFloat(text);
  const tokens = text.match(/[+-]?\.?\d[\d.]*(e[+-]?\d+)?[a-z%]*|[a-z-]*\(|\S/g) ?? [];
  /** @returns {number} */
  const term = () => {
    const token = tokens.shift() ?? '';
    if (token.endsWith('(')) {
      const values = [sum()];
      while (tokens.shift() === ',') values.push(sum());
      if (token === 'clamp(') return Math.max(values[0], Math.min(values[1], values[2]));
      return token === 'min(' ? Math.min(...values) : /^(max|calc|)\($/.test(token) ? Math.max(...values) : NaN;
    }
    const unit = /[a-z%]*$/.exec(token)?.[0].replace(/^[dsl]v/, 'v') ?? '';
    const relative = { em, ch: em / 2, ex: em / 2, '%': whole / 100, vw: innerWidth / 100, vh: innerHeight / 100 }[unit];
    return parseFloat(token) === 0 ? 0 : parseFloat(token) * (CSS_UNITS[unit] ?? relative ?? NaN);
  };
  const product = () => {
    let value = term();
    while (tokens[0] === '*' || tokens[0] === '/') value = tokens.shift() === '*' ? value * term() : value / term();
    return value;
  };
  const sum = () => {
    let value = product();
    while (tokens[0] === '+' || tokens[0] === '-') value += tokens.shift() === '+' ? product() : -product();
    return value;
  };
  return sum();
}
