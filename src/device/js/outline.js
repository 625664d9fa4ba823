// A device's screen as a snapshot, and what an action changed on it.

/** @param {Element} element */
function statesOf(element) {
  const { password, text, checked, focused, selected } = element;
  const states = [
    password && 'password',
    password && (/[•●]|^\*+$/.test(text) ? 'filled' : 'empty'),
    checked !== null && (checked ? 'checked' : 'unchecked'),
    isControl(element) && !isEnabled(element) && 'disabled',
    selected && 'selected',
    focused && 'focused',
  ];
  return states.filter((state) => state !== false);
}

/** @param {Element} element @param {boolean} native @returns {Part} */
function partOf(element, native) {
  const { left, top, right, bottom } = shownBox(element);
  const centre = native ? `@${(left + right) >> 1},${(top + bottom) >> 1} ` : '';
  const role = native ? element.kind : roleOf(element) || 'text';
  return { role, ref: refOf(element), name: nameOf(element), handle: (centre + handleOf(element)).trim(), value: shownValue(element), states: statesOf(element) };
}

/** `muted` says that a control's name has told this text already. @param {Element} element @param {boolean} native @returns {(Part | string)[]} */
function outline(element, native, muted = false) {
  const inner = (/** @type {boolean} */ mutes) => element.children.flatMap((child) => outline(child, native, mutes));
  const kind = containerKind(element);
  if (element.role === 'keyboard') return [];
  if (!isShown(element)) return inner(muted);
  if (kind === 'dialog' || (kind && !native)) {
    const children = inner(false);
    const ref = kind !== 'row' || isControl(element) ? refOf(element) : undefined;
    if (children.length) return [{ role: kind, name: containerName(element, kind), ref, children, states: element.selected ? ['selected'] : [] }];
  }
  // Layouts are often clickable only to keep taps from what lies behind them.
  const isBackdrop = !element.role && !ownText(element) && subtree(element).slice(1).some(isControl);
  if (isControl(element) && !isBackdrop) return [partOf(element, native), ...inner(true)];
  const text = muted && readableText(controlAround(element)).includes(ownText(element)) && !ownText(controlAround(element)) ? '' : ownText(element);
  const repeats = element.parent && text === ownText(element.parent) && containerKind(element.parent) === '';
  if (element.role === 'progressbar') return [partOf(element, native)];
  if (!text || repeats) return inner(muted);
  const inRow = lineage(element).some((outer) => containerKind(outer) === 'row');
  return [native || element.role === 'img' || (handleOf(element) && !inRow) ? partOf(element, native) : text, ...inner(muted)];
}

commands.outline = (/** @type {{ ref?: number, native?: boolean }} */ { ref, native = false }) => {
  const roots = ref ? [liveElement(ref)] : elements.filter((element) => !element.parent);
  const keyboard = hierarchy.keyboard && !ref ? [{ role: 'keyboard', states: ['open'] }] : [];
  return { document: hierarchy.app, url: hierarchy.app, title: '', nodes: [...roots.flatMap((root) => outline(root, native)), ...keyboard], foreignFrames: 0 };
};

function observe() {
  const shown = elements.filter((element) => isShown(element) && !isKey(element));
  const stateOf = (/** @type {Element} */ field) => stateText(shownValue(field), statesOf(field).filter((state) => state !== 'focused'));
  return {
    hierarchy,
    focused: shown.find((element) => element.focused && isControl(element)),
    dialogs: new Map(shown.filter((element) => element.role === 'dialog').map((dialog) => [dialog, firstWords(dialog)])),
    fields: new Map(shown.filter((element) => isEditable(element) || element.checked !== null).map((field) => [field, stateOf(field)])),
    texts: new Set(shown.filter((element) => !isEditable(element)).map(ownText)),
  };
}

/** @type {ReturnType<typeof observe> | undefined} */
let watched;

commands.watchChanges = () => {
  watched = observe();
  return hierarchy.app;
};

commands.changes = (/** @type {{ acted?: number, isWatched: boolean }} */ { acted, isWatched }) => {
  const [before, after] = [isWatched ? watched : undefined, observe()];
  const newTexts = (/** @type {Element[]} */ told) => {
    const said = new Set(told.flatMap((element) => (element.role === 'dialog' ? firstWords(element) : ownText(element))));
    return [...after.texts].filter((text) => text && !before?.texts.has(text) && !said.has(text));
  };
  const events = eventsBetween(before, after, { acted, newTexts });
  if (before?.hierarchy.app !== hierarchy.app) events.unshift(`went ${hierarchy.app}`);
  if (Boolean(before?.hierarchy.keyboard) !== Boolean(hierarchy.keyboard)) events.push(`keyboard ${hierarchy.keyboard ? 'opened' : 'closed'}`);
  return events.length || before?.hierarchy === hierarchy ? events : ['changed'];
};
