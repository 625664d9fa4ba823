// Where a finger goes, and whether it would reach its element.

/** @param {Box} box */
const rectOf = ({ left, top, width, height }) => ({ x: left, y: top, width, height });
/** @param {Bounds} bounds @param {Point} point */
const includes = ({ left, top, right, bottom }, { x, y }) => x >= left && x < right && y >= top && y < bottom;
/** The screen, less the keyboard. */
const freeBox = () => boxFrom({ ...screenBox(), bottom: hierarchy.keyboard?.top ?? hierarchy.height });
/** @param {Element} element */
const isKey = (element) => lineage(element).some((outer) => outer.role === 'keyboard');

/** The control that is drawn over the element at a point, where the hierarchy tells the order. @param {Element} element @param {Point} point */
function coverAt(element, point) {
  const drawnLater = lineage(element).flatMap((outer) => outer.parent?.children.filter((other) => outer.layer > 0 && other.layer > outer.layer) ?? []);
  const control = controlAround(element);
  return drawnLater.flatMap((other) => subtree(other)).find((other) => other.clickable && includes(other.bounds, point) && !holds(control, other));
}

/** @param {Element} element @param {Offset} [offset] @returns {Point | { blocker: string }} */
function aim(element, offset) {
  const [whole, shown] = [boxOf(element), shownBox(element)];
  const free = isKey(element) ? shown : overlap(shown, freeBox());
  const inside = (/** @type {number} */ distance, /** @type {number} */ side) => Math.min(offset?.percent ? (side * distance) / 100 : distance, side - 1);
  const point = offset
    ? { x: whole.left + inside(offset.x, whole.width), y: whole.top + inside(offset.y, whole.height) }
    : { x: free.left + free.width / 2, y: free.top + free.height / 2 };
  if (!includes(free, point)) {
    const isUnderKeys = hierarchy.keyboard && areaOf(overlap(shown, hierarchy.keyboard)) > 0;
    return { blocker: isUnderKeys ? 'the keyboard covers it; add `hideKeyboard` first' : 'it lies outside the screen' };
  }
  const cover = coverAt(element, point);
  return cover ? { blocker: `it is covered by ${describe(cover)}` } : point;
}

commands.look = (/** @type {{ query: Query, need: Need, offset?: Offset }} */ { query, need, offset }) => {
  const isCheck = need === 'seen' || need === 'gone';
  const found = isCheck ? resolve(query) : contenders(resolve(query), query);
  const [element, count] = [found[0], found.length];
  if (isCheck || count !== 1) return { count };
  if (need !== 'one' && need !== 'hover' && !isEnabled(element)) return { count, blocker: 'it is disabled' };
  const summary = summarize(element);
  if (need === 'one' || need === 'usable') return { count, found: summary };
  // iOS gives a switch the frame of its whole row, and a switch inside it that of the knob.
  const knob = need === 'toggle' ? subtree(checkableOf(element) ?? element).findLast((inner) => inner.checked !== null && isShown(inner)) : undefined;
  const outcome = aim(knob ?? element, offset);
  return 'blocker' in outcome ? { count, ...outcome } : { count, found: { ...summary, point: outcome } };
};

commands.checked = (/** @type {{ ref: number }} */ { ref }) => {
  const element = elementOf(ref);
  return element && isChecked(element);
};

commands.hasFocus = (/** @type {{ ref: number }} */ { ref }) => isFocused(liveElement(ref));

/** The ref of the focused field, unless that is this element or lies inside it. */
commands.focusBeside = (/** @type {{ ref: number }} */ { ref }) => {
  const field = elements.find((element) => element.focused && isEditable(element));
  return field && !lineage(field).some((outer) => outer.ref === ref) ? refOf(field) : undefined;
};

/** A view of the app's own making takes text too, if it has raised the keyboard. */
commands.focus = () => {
  const field = elements.find((element) => element.focused && isEditable(element));
  const password = (field ?? elements.find((element) => element.password))?.password ?? false;
  return { none: !field && !hierarchy.keyboard, editable: Boolean(field), password, length: field?.text.length ?? 0 };
};

function scrollBox() {
  const boxes = elements.filter((element) => element.scrollable && isShown(element)).map((element) => overlap(shownBox(element), freeBox()));
  return boxes.filter(areaOf).sort((a, b) => areaOf(b) - areaOf(a))[0] ?? overlap(elements[0]?.bounds ?? freeBox(), freeBox());
}

commands.freeArea = () => rectOf(freeBox());
commands.scrollArea = () => rectOf(scrollBox());

/** `x` and `y` give the direction of the scroll. */
commands.inView = (/** @type {{ query: Query } & Point} */ { query, x, y }) => {
  const views = resolve(query).map((element) => {
    const [box, area] = [overlap(shownBox(element), freeBox()), scrollBox()];
    const scrolls = lineage(element).slice(1).some((outer) => outer.scrollable);
    const edge = x ? (x > 0 ? 'right' : 'left') : y > 0 ? 'bottom' : 'top';
    const offCentre = x ? (box.left + box.right - area.left - area.right) / area.width : (box.top + box.bottom - area.top - area.bottom) / area.height;
    return { share: shareOf(element, box), mayBeCut: scrolls && element.bounds[edge] === area[edge], toMiddle: scrolls ? ((x + y) * offCentre) / 2 : 0 };
  });
  return views.sort((a, b) => b.share - a.share)[0];
};

/** In the pixels of a screenshot. @param {Bounds} bounds */
function patchOf(bounds) {
  const { x, y, width, height } = rectOf(overlap(bounds, screenBox()));
  const { scale } = hierarchy;
  return { x: x * scale, y: y * scale, width: width * scale, height: height * scale };
}

commands.frame = (/** @type {{ ref: number }} */ { ref }) => patchOf(shownBox(liveElement(ref)));

/** The screen, less these boxes. @param {Box[]} boxes */
function allBut(boxes) {
  const edges = [...new Set([0, hierarchy.height, ...boxes.flatMap(({ top, bottom }) => [top, bottom])])].sort((a, b) => a - b);
  return edges.slice(1).flatMap((bottom, index) => {
    const top = edges[index];
    const across = boxes.filter((box) => box.top <= top && box.bottom >= bottom).sort((a, b) => a.left - b.left);
    let left = 0;
    return [...across, { left: hierarchy.width, right: 0 }].flatMap((box) => {
      const gap = box.left > left ? [{ left, top, right: box.left, bottom }] : [];
      left = Math.max(left, box.right);
      return gap;
    });
  });
}

/** Toasts, pictures and other windows are not in the hierarchy, so all but its own text counts as unreadable. */
commands.ink = () => {
  const shown = elements.filter((element) => isShown(element) && !isKey(element));
  const pieces = shown.filter((element) => textsOf(element).length && !element.password).flatMap((element) => [
    // The name tells the masking model what kind of value this is.
    { text: [element.label, element.hint, element.text].filter(Boolean).join(': '), patches: [patchOf(element.bounds)] },
    { text: '\n', patches: [] },
  ]);
  const isReadable = (/** @type {Element} */ element) =>
    !element.password && !element.children.length && (element.text !== '' || isEditable(element) || element.checked !== null);
  return { pieces, unreadable: allBut(shown.filter(isReadable).map((element) => overlap(shownBox(element), freeBox()))).map(patchOf) };
};
