// What the cascade knows of each property: its shorthands, and its value when no rule gives one.

const SIDES = ['top', 'right', 'bottom', 'left'];
const INHERITED = /^(--|(visibility|pointer-events|font-size|line-height|white-space|direction|writing-mode|text-indent|list-style|color)$)/;

/** The names under which a rule may set the property. @param {string} property */
function settersOf(property) {
  if (property.startsWith('--')) return [property];
  const [, family, side] = /^(?:(margin|padding|border)-)?(top|right|bottom|left)(?:-width)?$/.exec(property) ?? [];
  const names = [property, 'all'];
  if (family === 'border') return [...names, 'border', 'border-width', `border-${side}`];
  if (side) {
    const axis = `${family ?? 'inset'}-${SIDES.indexOf(side) % 2 ? 'inline' : 'block'}`;
    return [...names, family ?? 'inset', axis, `${axis}-${side === 'top' || side === 'left' ? 'start' : 'end'}`];
  }
  if (/^(m..-)?(width|height)$/.test(property)) return [...names, property.replace('width', 'inline-size').replace('height', 'block-size')];
  if (/^(font-size|line-height)$/.test(property)) return [...names, 'font'];
  if (/^flex-(direction|wrap)$/.test(property)) return [...names, 'flex-flow'];
  if (property.endsWith('-gap')) return [...names, 'gap'];
  if (property.startsWith('grid-template-')) return [...names, 'grid-template', 'grid'];
  if (property === 'list-style') return [...names, 'list-style-type'];
  if (property === 'transform') return [...names, '-webkit-transform'];
  return /^(overflow|transition|animation|flex|background)-/.test(property) ? [...names, property.split('-')[0]] : names;
}

const ANIMATION_WORDS = /^(ease.*|linear.*|step.*|cubic-bezier.*|infinite|normal|reverse|alternate.*|forwards|backwards|both|running|paused|allow-discrete|[\d.]+)$/;

/** One property's part of a transition or animation. @param {string} part @param {string} text */
function timingPart(part, text) {
  const words = splitCss(text, ' ');
  const times = words.filter((word) => /\dm?s\b/.test(word));
  if (part === 'duration' || part === 'delay') return times[Number(part === 'delay')] ?? '0s';
  if (part === 'fill-mode') return words.find((word) => /^(forwards|both)$/.test(word)) ?? 'none';
  if (part === 'iteration-count') return words.find((word) => /^(infinite|[\d.]+)$/.test(word)) ?? '1';
  return words.find((word) => !times.includes(word) && !ANIMATION_WORDS.test(word)) ?? (part === 'name' ? 'none' : 'all');
}

/** One property's part of a shorthand. Empty for its initial value. @param {string} property @param {string} name @param {string} value */
function longhandOf(property, name, value) {
  if (name === 'transition' || name === 'animation') {
    return splitCss(value, ',').map((one) => timingPart(property.slice(name.length + 1), one)).join(', ');
  }
  const words = splitCss(value, ' ');
  const side = SIDES.findIndex((one) => property.includes(one));
  if (/^(margin|padding|inset|border-width)$/.test(name)) return words[side] ?? words[side - 2] ?? words[0];
  if (/-(inline|block)$/.test(name)) return words[side === 1 || side === 2 ? 1 : 0] ?? words[0];
  if (name.startsWith('border')) return /\b(solid|dashed|dotted|double|groove|ridge|inset|outset)\b/.test(value) ? (words.find((word) => pixels(word) >= 0) ?? '3px') : '0';
  if (name === 'overflow' || name === 'gap') return words[Number(/-y$|^column/.test(property))] ?? words[0];
  if (name === 'font') return /(?:^|\s)([\d.]+[a-z%]+|0)(?:\s*\/\s*(\S+))?/.exec(value)?.[property === 'font-size' ? 1 : 2] ?? 'normal';
  if (name === 'flex-flow') return words.find((word) => word.includes('wrap') === (property === 'flex-wrap')) ?? '';
  if (name === 'flex') {
    const numbers = words.filter((word) => /^[\d.]+$/.test(word));
    if (property === 'flex-grow') return numbers[0] ?? (value === 'none' ? '0' : '1');
    if (property === 'flex-shrink') return numbers[1] ?? (value === 'none' ? '0' : '1');
    return words.find((word) => !numbers.includes(word)) ?? '0';
  }
  if (name.startsWith('grid')) return value.split('/')[Number(property.endsWith('columns'))]?.trim() ?? '';
  return value;
}

/** @type {Record<string, string | undefined>} */
const INITIAL_VALUES = {
  display: 'inline', visibility: 'visible', position: 'static', 'pointer-events': 'auto', opacity: '1', float: 'none', 'z-index': 'auto',
  'overflow-x': 'visible', 'overflow-y': 'visible', 'font-size': '16px', direction: 'ltr', 'box-sizing': 'content-box',
  'transition-property': 'all', 'transition-duration': '0s', 'transition-delay': '0s',
  'animation-name': 'none', 'animation-duration': '0s', 'animation-delay': '0s', 'animation-iteration-count': '1',
};

/** @type {[RegExp, string][]} */
const DISPLAY_BY_TAG = [
  [/^(html|body|div|p|h[1-6]|ul|ol|dl|d[dt]|form|section|article|aside|nav|main|header|footer|hgroup|search|address|blockquote|center|details|dialog|fieldset|legend|figure|figcaption|hr|menu|pre|summary|option|optgroup)$/, 'block'],
  [/^(head|script|style|link|meta|title|base|template|noscript|datalist|param|rp|area|source|track)$/, 'none'],
  [/^(button|input|select|textarea|meter|progress|marquee)$/, 'inline-block'],
  [/^li$/, 'list-item'], [/^table$/, 'table'], [/^t(head|body|foot)$/, 'table-row-group'], [/^tr$/, 'table-row'], [/^t[dh]$/, 'table-cell'],
  [/^caption$/, 'table-caption'], [/^slot$/, 'contents'],
];
const REPLACED = /^(img|svg|canvas|video|audio|iframe|embed|object|input|select|textarea|meter|progress)$/;

/** What Chromium's own sheet or an attribute gives, if anything. @param {Element} element @param {string} tag @param {string} property */
function builtInValue(element, tag, property) {
  const popover = () => element.hasAttribute('popover');
  switch (property) {
    case 'display':
      if (element.hasAttribute('hidden') && element.getAttribute('hidden') !== 'until-found') return 'none';
      if ((tag === 'dialog' || popover()) && !shownPopovers.has(element) && !(tag === 'dialog' && element.hasAttribute('open'))) return 'none';
      if (element instanceof SVGElement && element.hasAttribute('display')) return element.getAttribute('display');
      return tag === 'audio' && !element.hasAttribute('controls') ? 'none' : DISPLAY_BY_TAG.find(([tags]) => tags.test(tag))?.[1];
    case 'visibility':
    case 'pointer-events':
      if (topLayer.length && property === 'visibility' && element === topModal()) return 'visible';
      return element instanceof SVGElement ? element.getAttribute(property) : undefined;
    case 'content-visibility':
      return element.getAttribute('hidden') === 'until-found' ? 'hidden' : undefined;
    case 'position':
      return topLayer.some((layer) => layer === element) ? 'fixed' : tag === 'dialog' ? 'absolute' : undefined;
    case 'width':
    case 'height':
      return REPLACED.test(tag) || element instanceof SVGElement ? element.getAttribute(property) : undefined;
    case 'direction':
      return element.getAttribute('dir');
    case 'font-size':
      return { h1: '2em', h2: '1.5em', h3: '1.17em', small: '0.83em', button: '13.3px', input: '13.3px', select: '13.3px', textarea: '13.3px' }[tag];
    case 'box-sizing':
      return /^(button|select|table)$/.test(tag) ? 'border-box' : undefined;
    case 'white-space':
      return tag === 'pre' ? 'pre' : undefined;
  }
  if (property.startsWith('border-')) return /^(button|input|select|textarea|iframe|fieldset|hr|dialog)$/.test(tag) ? '2px' : undefined;
  if (property.startsWith('padding-')) return /^(t[dh]|button)$/.test(tag) ? '1px' : tag === 'dialog' ? '1em' : property === 'padding-left' && /^[ou]l$/.test(tag) ? '40px' : undefined;
  if (!property.startsWith('margin-')) return undefined;
  if (tag === 'body') return '8px';
  return /top|bottom/.test(property) && /^(p|h[1-6]|[oud]l|blockquote|figure|pre)$/.test(tag) ? (tag === 'h1' ? '0.67em' : '1em') : undefined;
}
