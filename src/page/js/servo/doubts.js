// Where Servo still differs from Chromium, and whether that bears on an element.

/**
 * Declarations that Servo drops, and the aspects of an element and its contents that each may change.
 * @type {[RegExp, Aspect[]][]}
 */
const CSS_GAPS = [
  [/^content-visibility:\s*hidden/, ['shown', 'reach', 'place']],
  [/^interactivity:\s*inert/, ['reach', 'keys']],
  [/^contain:.*\b(strict|size)\b/, ['shown', 'reach', 'place']],
  [/^contain:.*\b(paint|content|layout)\b/, ['reach']],
  [/^(position-anchor|position-area|offset-path):(?!\s*none)|\banchor(-size)?\(/, ['reach', 'place']],
  [/^clip-path:/, ['reach']],
  [/^(animation|scroll|view)-timeline:(?!\s*(auto|none))|^appearance:\s*base|\b(if|attr|calc-size|sibling-(index|count))\(/, ['shown', 'reach', 'place']],
  [/^(columns|column-(count|width)):(?!\s*(auto|1\b))/, ['place']],
  [/^scroll-(snap-type|margin|padding)[\w-]*:(?!\s*(none|0\b))/, ['page']],
  [/^zoom:(?!\s*(1|100%|normal)\s*(;|!|$))/, ['place']],
  [/^grid[\w-]*:.*\bsubgrid\b|^writing-mode:\s*(vertical|sideways)|^field-sizing:\s*content/, ['place']],
  [/^(-webkit-)?line-clamp:\s*\d/, ['place']],
];
/** Selectors that Chromium knows and Servo does not, and what they match whatever that part means. */
const SELECTOR_GAPS = /:(dir\([^)]*\)|host-context\([^)]*\)|-webkit-any\([^)]*\)|has-slotted|target-current|:picker\([^)]*\))/g;

/** @type {{ selector: string, text: string, aspects: Aspect[] }[]} */
const droppedRules = [];
let droppedSeen = 0;
let startsStyles = false;
/** A feature that the page asked for and did not get. @type {string | undefined} */
let lackedFeature;

function readDroppedCss() {
  /** @type {[string[], string][]} */
  const dropped = JSON.parse(servoNative('droppedCss', document, String(droppedSeen)) ?? '[]');
  droppedSeen += dropped.length;
  for (const [selectors, written] of dropped) {
    const text = normalize(written).replace(/\s*[;{].*/, '');
    // The engine lists nested selectors from the innermost outwards.
    const nested = selectors.reduceRight((outer, inner) => (outer ? inner.replaceAll('&', `:is(${outer})`) : inner), '');
    const aspects = CSS_GAPS.find(([pattern]) => pattern.test(text))?.[1];
    if (nested && aspects) droppedRules.push({ selector: nested, text, aspects });
    if (text.startsWith('@starting-style')) startsStyles = true;
    const loose = nested ? text : text.replace(/:dir\(rtl\)/g, ':is([dir]:not([dir=ltr]), [dir]:not([dir=ltr]) *)').replace(SELECTOR_GAPS, ':where(*)');
    if (loose !== text) droppedRules.push({ selector: loose, text, aspects: ['shown'] });
  }
  return droppedRules;
}

/** @param {Element} element @param {string} selector */
function mayMatch(element, selector) {
  try {
    return element.matches(selector);
  } catch {
    return false;
  }
}

/** @param {string} selector */
function safeQuery(selector) {
  try {
    return queryAll(selector);
  } catch {
    return [];
  }
}

/** @param {Element} element @param {Aspect} aspect */
function droppedCssOn(element, aspect) {
  const rules = readDroppedCss().filter(({ aspects }) => aspects.includes(aspect));
  for (const outer of lineage(element)) {
    const inline = outer.getAttribute('style')?.split(';').map(normalize) ?? [];
    const own = inline.find((text) => CSS_GAPS.some(([pattern, aspects]) => aspects.includes(aspect) && pattern.test(text) && !CSS.supports(text)));
    const text = own ?? rules.find(({ selector }) => mayMatch(outer, selector))?.text;
    // Containment changes nothing for what lies within the container anyway.
    if (text && !(text.startsWith('contain:') && isContained(element, outer, text))) return `it ignores \`${text}\` on ${tagOf(outer)}`;
  }
  return undefined;
}

/** @param {Element} element @param {Element} container @param {string} text */
function isContained(element, container, text) {
  const [inner, outer] = [boxOf(element), boxOf(container)];
  const [x, y] = [inner.left + inner.width / 2, inner.top + inner.height / 2];
  const style = getComputedStyle(container);
  const sized = !/strict|size/.test(text) || style.overflowY !== 'visible' || style.position === 'absolute' || /height/.test(container.getAttribute('style') ?? '');
  return sized && (!inner.width || (x >= outer.left && x <= outer.right && y >= outer.top && y <= outer.bottom));
}

/** Something that Chromium would place elsewhere, and so perhaps over the target. @param {Element} target */
function misplacedLayer(target) {
  const selectors = readDroppedCss().filter(({ text }) => /anchor|position-area/.test(text)).map(({ selector }) => selector);
  const candidates = [...selectors, '[style*="anchor("], [style*=position-area]'].flatMap(safeQuery);
  const layer = candidates.find((one) => !holds(one, target) && engine.style(one, 'position') !== 'static' && one.getClientRects().length && engine.style(one, 'pointer-events') !== 'none');
  return layer && `it lacks anchor positioning, and ${tagOf(layer)} may cover the element`;
}

/** @param {Element} element */
function undrawnAnimation(element) {
  const moves = /transform|translate|scale|rotate|top|left|right|bottom|width|height|margin|visibility|display|clip/i;
  const running = [...scriptedAnimations].find(({ effect, playState, left }) => {
    const lasting = playState === 'paused' || (playState === 'running' && left > 1000);
    return lasting && effect?.target && holds(effect.target, element) && effect.getKeyframes().some((frame) => moves.test(Object.keys(frame).join()));
  });
  return running && 'it does not draw the frames of a scripted animation that moves the element';
}

engine.mayDoubt = () => true;

/** Gaps that change what the page's own scripts see, and so may be why a step fails. */
function doubtAboutScripts() {
  const scrollers = readDroppedCss().filter(({ aspects }) => aspects.includes('page'));
  const inUse = ({ selector = '' }) => safeQuery(selector).some((one) => lineage(one).some((outer) => outer.scrollTop || outer.scrollLeft || scrolledOnce.has(outer)));
  const inline = scrolledOnce.size ? safeQuery('[style*=scroll-margin], [style*=scroll-snap]').length : 0;
  const snapping = scrollers.find(inUse)?.text ?? (inline ? 'scroll-margin' : undefined);
  if (snapping) return `it ignores \`${snapping}\`, and the page has scrolled`;
  return lackedFeature ?? (startsStyles && safeQuery('[ontransitionend]').length ? 'it starts no transition from @starting-style' : undefined);
}

/** @param {Element} element */
function animatesDisplay(element) {
  const { animationName, animationFillMode } = getComputedStyle(element);
  if (animationName === 'none' || !/forwards|both/.test(animationFillMode)) return false;
  /** @param {CSSRule} rule @returns {boolean} */
  const hides = (rule) =>
    rule instanceof CSSKeyframesRule
      ? animationName.includes(rule.name) && rule.cssText.includes('display: none')
      : !(rule instanceof CSSStyleRule) && [...(/** @type {CSSGroupingRule} */ (rule).cssRules ?? [])].some(hides);
  return [...document.styleSheets].some((sheet) => (!sheet.href || sheet.href.startsWith(location.origin)) && [...sheet.cssRules].some(hides));
}

/** Gaps in layout and controls that no dropped declaration shows. @param {Element} element @param {Aspect} aspect */
function builtInGap(element, aspect) {
  const drawing = element.parentElement?.closest('svg');
  if (drawing && isShown(drawing)) return 'it gives no boxes to the shapes and text inside an <svg>';
  const select = element.closest('select');
  if (select && isListBox(select) && isShown(select) && (aspect === 'place' || (!is(element, 'option') && (element !== select || aspect !== 'shown')))) {
    return 'it draws a list box as a drop-down; name an option by its text, or use selectOption';
  }
  if (select && readDroppedCss().some(({ text }) => text.includes('::picker'))) return 'it lacks customisable selects; use selectOption';
  if (lineage(element).some(animatesDisplay)) return 'it does not animate `display`';
  if (aspect === 'shown') return undefined;
  if (element.matches('svg:has(a, [onclick])')) return 'it sends no clicks to the shapes inside an <svg>';
  for (const outer of lineage(element)) {
    const above = () => lineage(outer).slice(1);
    if (topLayer.includes(/** @type {HTMLElement} */ (outer)) && above().some((one) => engine.style(one, 'transform') !== 'none')) {
      return `it keeps ${tagOf(outer)} inside a transformed ancestor, not on top of the page`;
    }
    if (aspect === 'place' && outer.matches('th, td, tr, thead') && engine.style(outer, 'position') === 'sticky' && above().some((one) => one.scrollTop)) {
      return 'its table cells do not stick';
    }
  }
  return undefined;
}

engine.doubt = (element, aspect, { failing, cover }) => {
  if (aspect === 'page') return failing ? doubtAboutScripts() : undefined;
  if (aspect === 'keys') {
    if (is(element, 'input') && /^(date|datetime-local|month|time|week)$/.test(element.type)) return `its <input type=${element.type}> takes keys unlike Chromium's`;
    return droppedCssOn(element, aspect);
  }
  const dropped = droppedCssOn(element, aspect) ?? (cover && (droppedCssOn(cover, 'place') ?? droppedCssOn(cover, 'reach') ?? droppedCssOn(element, 'place')));
  return builtInGap(element, aspect) ?? dropped ?? undrawnAnimation(element) ?? (aspect === 'reach' && !failing ? misplacedLayer(element) : undefined);
};

/** @type {Set<Element>} */
const scrolledOnce = new Set();
addEventListener('scroll', ({ target }) => scrolledOnce.add(isElement(target) ? target : document.documentElement), true);

defaultAction('keydown', ({ ctrlKey, key }, target) => {
  if (ctrlKey && /^[zy]$/i.test(key) && isEditable(target)) lackedFeature = 'it cannot undo typing';
});

const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = /** @type {any} */ (
  /** @this {HTMLCanvasElement} @param {[string]} args */
  function (...args) {
    if (/webg/.test(args[0])) lackedFeature = 'the page asks for WebGL, which it lacks';
    return getContext.apply(this, args);
  }
);

const { play } = HTMLMediaElement.prototype;
HTMLMediaElement.prototype.play = function () {
  lackedFeature = 'the page plays sound or video, which it cannot';
  return play.call(this);
};
