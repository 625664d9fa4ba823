// A rough layout, with an average width for every letter. It orders elements and tells roughly how far down they are.

/** `content` is the height that the content needs, and `spill` how far it sticks out sideways. @typedef {{ left: number, top: number, width: number, height: number, content: number, spill: number }} Sketched */
/** A box's content area. `used` is the width that its content has taken so far. @typedef {{ left: number, top: number, width: number, tall: number, used: number }} Inside */

const LETTER_WIDTH = 0.53;
/** The most elements that are worth the time of a sketch. */
const MAX_SKETCHED = 3000;
/** No box wraps its text to less than this. */
const SHORT_WORD = 30;

const MARGINS = Object.fromEntries(SIDES.map((side) => [side, `margin-${side}`]));

/** @param {Styled} box @param {string} side */
const marginOf = (box, side) => box.length(MARGINS[side], box.viewportWidth) || 0;

/** @param {Styled} box */
function lineHeightOf(box) {
  const [height, size] = [box.get('line-height'), box.length('font-size')];
  return /^[\d.]+$/.test(height) ? Number(height) * size : box.length('line-height', size) || 1.2 * size;
}

/** @param {string} text @param {Styled} box */
const textWidthOf = (text, box) => normalize(text).length * box.length('font-size') * LETTER_WIDTH;

/** @param {Styled} box */
const isRowLayout = (box) => box.get('display') === 'table-row' || (box.get('display').includes('flex') && !box.get('flex-direction').startsWith('column'));

/** A size with padding and border, held to its limits. @param {Styled} box @param {Axis} axis @param {number} whole @param {() => number} automatic */
function sizeOf(box, axis, whole, automatic) {
  const edges = edgesOf(box, axis);
  const outer = (/** @type {string} */ property) => box.length(property, whole) + (box.get('box-sizing') === 'border-box' ? 0 : edges);
  const [own, least, most] = [outer(axis), outer(`min-${axis}`), outer(`max-${axis}`)];
  return Math.max(Math.min(own >= 0 ? own : automatic(), most >= 0 ? most : Infinity), least || 0, edges);
}

/** @param {Styled} box @returns {[number, number]} */
function replacedSize(box) {
  const { element, tag } = box;
  if (is(element, 'input') && /^(checkbox|radio)$/.test(element.type)) return [13, 13];
  if (is(element, 'textarea')) return [180, lineHeightOf(box) * (Number(element.getAttribute('rows')) || 2)];
  if (/^(input|select|meter|progress)$/.test(tag)) return [tag === 'input' ? 180 : 100, lineHeightOf(box)];
  return /^(img|svg)$/.test(tag) && !/\d/.test(box.get('height')) ? guess('the size of an image, which it does not load', [100, 100]) : [300, 150];
}

class Sketch {
  /** @type {Map<Element | Styled, Sketched>} */
  boxes = new Map();
  /** @type {Map<Styled, number>} */
  widths = new Map();
  /** @type {{ box: Styled, left: number, top: number }[]} */
  positioned = [];
  /** The boxes in the order of their placing. @type {Sketched[]} */
  placed = [];

  constructor() {
    this.place(styledOf(document.documentElement), 0, 0, innerWidth, innerHeight);
    for (const { box, left, top } of this.positioned) this.placePositioned(box, left, top);
  }

  /** The width with nothing wrapped. @param {Styled} box @returns {number} */
  naturalWidth(box) {
    const width = this.widths.get(box) ?? sizeOf(box, 'width', NaN, () => {
      if (REPLACED.test(box.tag)) return replacedSize(box)[0] + edgesOf(box, 'width');
      let [widest, line] = [0, 0];
      for (const child of contentOf(box)) {
        if (typeof child === 'string') line += textWidthOf(child, box);
        else if (child.isOutOfFlow) continue;
        else if (isRowLayout(box) || child.get('display').startsWith('inline')) line += this.naturalWidth(child) + (box.length('column-gap') || 0);
        else widest = Math.max(widest, this.naturalWidth(child));
      }
      return Math.max(widest, line) + edgesOf(box, 'width');
    });
    this.widths.set(box, width);
    return width;
  }

  /** Places a box at its margin's corner, and gives its height. @param {Styled} box @param {number} left @param {number} top @param {number} room @param {number} tall what a height of 100% is @returns {number} */
  place(box, left, top, room, tall = NaN) {
    const free = room - marginOf(box, 'left') - marginOf(box, 'right');
    const shrinks = /^(inline|table$)/.test(box.get('display')) || box.get('float') !== 'none';
    const width = sizeOf(box, 'width', room, () => (shrinks ? Math.min(this.naturalWidth(box), free) : free));
    const centred = box.get('margin-left') === 'auto' ? Math.max(free - width, 0) / (box.get('margin-right') === 'auto' ? 2 : 1) : 0;
    const offset = (/** @type {string} */ side, /** @type {string} */ other) => (box.get('position') === 'relative' && (box.length(side, room) || -box.length(other, room))) || 0;
    /** @type {Sketched} */
    const own = { left: left + marginOf(box, 'left') + centred + offset('left', 'right'), top: top + offset('top', 'bottom'), width, height: 0, content: 0, spill: 0 };
    this.boxes.set(box.pseudo ? box : box.element, own);
    this.placed.push(own);
    const inside = { left: own.left + insetOf(box, 'left'), top: own.top + insetOf(box, 'top'), width: Math.max(width - edgesOf(box, 'width'), 1), tall: box.length('height', tall), used: 0 };
    own.content = edgesOf(box, 'height') + (REPLACED.test(box.tag) ? replacedSize(box)[1] : this.placeContent(box, inside));
    own.height = sizeOf(box, 'height', tall, () => width / box.length('aspect-ratio') || own.content);
    own.spill = inside.used - inside.width;
    return own.height;
  }

  /** Gives the height of the content. @param {Styled} box @param {Inside} inside */
  placeContent(box, inside) {
    const display = box.get('display');
    const items = [...contentOf(box)].filter((child) => {
      if (typeof child === 'string') return child.trim();
      return !(child.isOutOfFlow && this.positioned.push({ box: child, left: inside.left, top: inside.top }));
    });
    if (!/flex|grid|table-row$/.test(display)) return this.placeFlow(box, items, inside);
    const order = (/** @type {Styled | string} */ item) => (typeof item === 'string' ? 0 : item.length('order') || 0);
    items.sort((a, b) => order(a) - order(b));
    if (box.get('flex-direction').endsWith('reverse') !== (isRowLayout(box) && box.get('direction') === 'rtl')) items.reverse();
    const rows = display.includes('grid') ? gridRows(box, items, inside.width) : isRowLayout(box) ? this.flexRows(box, items, inside.width) : items.map((item) => [{ item, left: 0, width: inside.width }]);
    const gap = box.length('row-gap') || 0;
    let { top } = inside;
    for (const row of rows) {
      const heights = row.map(({ item, left, width }) => {
        inside.used = Math.max(inside.used, left + (typeof item === 'string' ? width : item.length('width', inside.width) && !isRowLayout(box) ? item.length('width', width) : width));
        if (typeof item === 'string') return Math.ceil(textWidthOf(item, box) / Math.max(width, 1) - 0.01) * lineHeightOf(box);
        return marginOf(item, 'top') + this.place(item, inside.left + left, top + marginOf(item, 'top'), width, inside.tall) + marginOf(item, 'bottom');
      });
      top += Math.max(0, ...heights) + gap;
    }
    return Math.max(top - gap - inside.top, 0);
  }

  /** @param {Styled} box @param {(Styled | string)[]} items @param {number} room */
  flexRows(box, items, room) {
    const gap = box.length('column-gap') || 0;
    const cells = box.get('display') === 'table-row';
    /** @type {SketchCell[][]} */
    const rows = [[]];
    let used = 0;
    for (const item of items) {
      const claimed = (/** @type {Styled} */ one) => ([one.length('flex-basis', room), one.length('width', room)].find((length) => length >= 0) ?? this.naturalWidth(one)) + marginOf(one, 'left') + marginOf(one, 'right');
      const width = cells && typeof item !== 'string' ? item.length('width', room) || room / items.length : typeof item === 'string' ? textWidthOf(item, box) : claimed(item);
      if (used && used + width > room + 1 && box.get('flex-wrap').startsWith('wrap')) used = rows.push([]) && 0;
      rows[rows.length - 1].push({ item, left: 0, width });
      used += width + gap;
    }
    for (const row of rows) {
      const spare = room - row.reduce((sum, { width }) => sum + width + gap, -gap);
      const giving = row.map(({ item, width }) => (typeof item !== 'string' && item.length('flex-shrink') === 0 ? 0 : width));
      const total = giving.reduce((sum, one) => sum + one, 0);
      const growth = row.map(({ item }) => (typeof item === 'string' ? 0 : item.length('flex-grow') || 0));
      const growing = growth.reduce((sum, one) => sum + one, 0);
      const justify = growing || spare < 0 ? '' : box.get('justify-content');
      let left = justify.includes('end') ? spare : justify === 'center' ? spare / 2 : 0;
      for (const [at, cell] of row.entries()) {
        cell.width += spare < 0 ? total && (Math.max(spare, -total) * giving[at]) / total : growing && (spare * growth[at]) / growing;
        cell.left = left;
        left += cell.width + gap + (justify.startsWith('space') ? spare / Math.max(row.length - 1, 1) : 0);
      }
    }
    return rows;
  }

  /** Blocks go one under another, and the rest on lines. @param {Styled} box @param {(Styled | string)[]} items @param {Inside} inside */
  placeFlow(box, items, inside) {
    const { left, top, width, tall } = inside;
    const unbroken = /^(nowrap|pre)$/.test(box.get('white-space'));
    let [x, y, line, margin] = [0, top, 0, 0];
    const endLine = () => ([x, y, line] = [0, y + line, 0]);
    for (const item of items) {
      if (typeof item === 'string') {
        x += textWidthOf(item, box);
        const wraps = unbroken ? 0 : Math.floor(x / (width + 1));
        inside.used = Math.max(inside.used, textWidthOf(item.match(/[!-~]{8,}/g)?.reduce((a, b) => (a.length > b.length ? a : b)) ?? '', box));
        y += (wraps + (box.get('white-space').startsWith('pre') ? item.trim().split('\n').length - 1 : 0)) * lineHeightOf(box);
        [x, line, margin] = [x - wraps * width, Math.max(line, lineHeightOf(box)), 0];
      } else if (item.tag === 'br') {
        line ||= lineHeightOf(box);
        endLine();
      } else if (item.get('display').startsWith('inline') || item.get('float') !== 'none') {
        const claimed = (item.length('width', width) || Math.min(this.naturalWidth(item), unbroken ? Infinity : Math.max(width, SHORT_WORD))) + marginOf(item, 'left') + marginOf(item, 'right');
        if (x + claimed > width && !unbroken) endLine();
        const floatsRight = item.get('float') === 'right';
        const height = marginOf(item, 'top') + this.place(item, left + (floatsRight ? width - claimed : x), y + marginOf(item, 'top'), width, tall);
        [x, line, margin] = [x + (floatsRight ? 0 : claimed), Math.max(line, height + marginOf(item, 'bottom'), lineHeightOf(box)), 0];
      } else {
        endLine();
        y += marginOf(item, 'top') - Math.max(Math.min(marginOf(item, 'top'), margin), 0);
        y += this.place(item, left, y, width, tall) + (margin = marginOf(item, 'bottom'));
        inside.used = Math.max(inside.used, marginOf(item, 'left') + (this.boxes.get(item.pseudo ? item : item.element)?.width ?? 0));
      }
      inside.used = Math.max(inside.used, x);
    }
    return y + line - top;
  }

  /** @param {Styled} box @param {number} left @param {number} top where it would stand in the flow */
  placePositioned(box, left, top) {
    const block = containingBlock(box);
    const frame = (block && this.boxes.get(block.element)) ?? { left: 0, top: 0, width: innerWidth, height: innerHeight };
    const [fromTop, fromRight, fromBottom, fromLeft] = SIDES.map((side, at) => box.length(side, at % 2 ? frame.width : frame.height));
    const own = box.get('width').includes('%') ? frame.width : Math.min(this.naturalWidth(box), frame.width) + marginOf(box, 'left') + marginOf(box, 'right');
    const room = frame.width - fromLeft - fromRight || own;
    const first = this.placed.length;
    const waiting = this.positioned.length;
    this.place(box, 0, marginOf(box, 'top'), room, frame.height);
    const placed = this.placed.slice(first);
    const [sketched] = placed;
    if (!/\d/.test(box.get('height')) && fromTop + fromBottom < Infinity) sketched.height = frame.height - fromTop - fromBottom;
    const layered = topLayer.some((layer) => layer === box.element);
    /** @param {number} start @param {number} end @param {number} spare @param {number} unset */
    const from = (start, end, spare, unset) => [start, spare - end, layered ? spare / 2 : unset].find((one) => !Number.isNaN(one)) ?? 0;
    const [shiftX, shiftY] = translationOf(box, sketched);
    const x = frame.left + from(fromLeft, fromRight, frame.width - sketched.width, left - frame.left) + shiftX;
    const y = frame.top + from(fromTop, fromBottom, frame.height - sketched.height, top - frame.top) + shiftY;
    for (const moved of [...placed, ...this.positioned.slice(waiting)]) [moved.left, moved.top] = [moved.left + x, moved.top + y];
  }
}

/** @typedef {{ item: Styled | string, left: number, width: number }} SketchCell */

/** Cells are filled by name or in turn. @param {Styled} grid @param {(Styled | string)[]} items @param {number} room */
function gridRows(grid, items, room) {
  const areas = [...grid.get('grid-template-areas').matchAll(/["']([^"']*)["']/g)].map(([, names]) => unmaskCss(names).trim().split(/\s+/));
  const gap = grid.length('column-gap') || 0;
  const tracks = splitCss(grid.get('grid-template-columns').replace(/\[.*?\]/g, ''), ' ').flatMap((track) => {
    const [, times, repeated = ''] = /^repeat\(\s*([^,]+),(.*)\)$/.exec(track) ?? [];
    const fitting = Math.floor((room + gap) / ((pixels(/[\d.]+(px|r?em)/.exec(repeated)?.[0] ?? '') || room) + gap)) || 1;
    return times ? Array(Math.min(Number(times) || fitting, 100)).fill(splitCss(repeated, ' ')).flat() : [track];
  });
  const columns = Math.max(areas[0]?.length ?? 1, tracks.length, grid.get('grid-auto-flow').startsWith('column') ? items.length : 1);
  const fixed = Array.from({ length: columns }, (_, at) => pixels(tracks[at] ?? '', room));
  const shares = fixed.map((width, at) => (width >= 0 ? 0 : parseFloat(tracks[at]) || 1));
  const share = Math.max(room + gap - fixed.reduce((sum, width) => sum + (width || 0) + gap, 0), 0) / shares.reduce((sum, one) => sum + one, 1e-9);
  /** @param {number} column */
  const startOf = (column) => shares.slice(0, column).reduce((sum, one, at) => sum + (fixed[at] || one * share) + gap, 0);
  /** @type {SketchCell[][]} */
  const rows = [];
  let next = 0;
  for (const item of items) {
    const name = typeof item === 'string' ? '' : item.get('grid-area');
    const named = areas.findIndex((names) => names.includes(name));
    const [row, column] = named < 0 ? [areas.length + Math.floor(next / columns), next++ % columns] : [named, areas[named].indexOf(name)];
    const span = named < 0 ? 1 : areas[named].lastIndexOf(name) - column + 1;
    (rows[row] ??= []).push({ item, left: startOf(column), width: startOf(column + span) - startOf(column) - gap });
  }
  return rows.filter(Boolean);
}

/** How far `translate` and `transform` move a box. @param {Styled} box @param {{ width: number, height: number }} size */
function translationOf(box, { width, height }) {
  const moves = [['', splitCss(box.get('translate'), ' ').join()], ...splitCss(box.get('transform'), ' ').map((one) => /^translate(x|y|3d|)\((.*)\)$/.exec(one)?.slice(1) ?? [])];
  let [x, y] = [0, 0];
  for (const [axis, list = ''] of moves) {
    const [across = '0', down = '0'] = axis === 'y' ? ['0', list] : splitCss(list.replace('none', ''), ',');
    [x, y] = [x + pixels(across, width), y + pixels(down, height)];
  }
  return [x, y];
}

const isTooLargeToSketch = () => document.getElementsByTagName('*').length > MAX_SKETCHED;

/** Undefined for an element with no box. What the sketch had to guess is a misgiving only if `strict`. @param {Element | Styled} element a `Styled` for a pseudo-element @returns {Sketched | undefined} */
function sketchOf(element, strict = false) {
  if (!styleMemos.has(Sketch)) styleMemos.set(Sketch, isTooLargeToSketch() ? [] : withMisgiving(() => new Sketch()));
  const [sketch, doubt] = styleMemos.get(Sketch);
  if (!sketch) return guess(`the layout of a page of more than ${MAX_SKETCHED} elements`, undefined);
  if (strict) misgiving ??= doubt;
  return sketch.boxes.get(element) ?? (element instanceof SVGElement && element.parentElement ? sketchOf(element.parentElement) : undefined);
}
