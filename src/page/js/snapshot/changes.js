// What an action changed, for its receipt.

const DIALOGS = 'dialog[open], [role=dialog], [role=alertdialog]';
const NOTICES =
  '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], [class*=toast], [class*=Toast], [class*=snackbar], [class*=Snackbar], [class*=error], [class*=Error], [id*=error], [class*=invalid-feedback], [class*=alert-]';
const STATEFUL = 'input, textarea, select, [contenteditable], [aria-checked], [aria-pressed], [aria-expanded], summary';
/** More events of one kind than this are only counted. */
const MAX_ALIKE = 4;

/** @param {Element} element */
function fieldState(element) {
  const states = statesOf(element);
  const value = fieldValue(element, roleOf(element));
  return [...(value || !states.length ? [`=${quote(value, 200)}`] : []), ...states].join(' ');
}

function observe() {
  const { roots } = searchRoots();
  const notices = deepest(queryAll(NOTICES, roots).filter((element) => element.textContent?.trim() && !element.querySelector('input, select') && isShown(element)));
  const dialogs = queryAll(DIALOGS, roots).filter(isShown);
  return {
    roots,
    url: location.href,
    scroll: [scrollX, scrollY].map(Math.round).join(),
    focused: focusedElement(),
    dialogs: new Map(dialogs.map((dialog) => [dialog, containerName(dialog, 'dialog') || readableText(dialog, { limit: 100 })])),
    notices: new Map(notices.map((notice) => [notice, readableText(notice, { limit: 300 })])),
    fields: new Map(queryAll(STATEFUL, roots).map((field) => [field, fieldState(field)])),
  };
}

/** @typedef {ReturnType<typeof observe>} Observation */
/** @type {{ before: Observation, records: MutationRecord[], refused: Field[], stop: () => void } | undefined} */
let watching;

commands.watchChanges = () => {
  watching?.stop();
  const before = observe();
  /** @type {MutationRecord[]} */
  const records = [];
  /** @type {Field[]} */
  const refused = [];
  const keep = (/** @type {MutationRecord[]} */ batch) => records.push(...batch.slice(0, 1000 - records.length));
  const observer = new NativeMutationObserver(keep);
  for (const root of before.roots) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  const onInvalid = (/** @type {Event} */ event) => refused.push(/** @type {Field} */ (event.target));
  addEventListener('invalid', onInvalid, true);
  const stop = () => {
    keep(observer.takeRecords());
    observer.disconnect();
    removeEventListener('invalid', onInvalid, true);
  };
  watching = { before, records, refused, stop };
  return documentToken;
};

/** @param {Element} notice @param {string} text */
function noticeKind(notice, text) {
  const marks = lineage(notice).slice(0, 3).map((outer) => `${outer.getAttribute('class')} ${outer.id}`).join();
  const complains = /error|invalid|fail|wrong|incorrect|required|denied|cannot|must|\bnot\b/i.test(text);
  return /error|invalid|danger/i.test(marks) || (complains && notice.closest('[role=alert]')) ? 'error' : 'toast';
}

/** The texts that the changes brought, but for those of `told`. @param {MutationRecord[]} records @param {Element[]} told */
function newTexts(records, told) {
  const holder = (/** @type {Node} */ node) => (isElement(node) ? node : (node.parentElement ?? []));
  const changed = new Set(
    records.flatMap(({ type, target, addedNodes, attributeName }) =>
      type === 'childList' ? [...addedNodes].slice(0, 200).flatMap(holder) : type === 'characterData' || attributeName === 'hidden' ? holder(target) : [],
    ),
  );
  const gone = new Set(records.flatMap(({ removedNodes }) => [...removedNodes].slice(0, 200).map((node) => node.textContent)));
  const isNew = (/** @type {Element} */ element) =>
    element.isConnected && !gone.has(element.textContent) && !lineage(element).slice(1).some((outer) => changed.has(outer)) && !told.some((one) => holds(one, element));
  const texts = [...changed].slice(0, 200).filter((element) => isNew(element) && isShown(element)).map((element) => readableText(element, { limit: 200 }));
  return [...new Set(texts)].filter(Boolean);
}

/** `acted` is the ref that the receipt has described already. */
commands.changes = (/** @type {{ acted?: number }} */ { acted }) => {
  watching?.stop();
  const { before, records = [], refused = [] } = watching ?? {};
  watching = undefined;
  const after = observe();
  const named = (/** @type {Element} */ element) => `e${refOf(element)}${refOf(element) === acted ? '' : ` ${describe(element)}`}`;
  /** @type {string[]} */
  const events = [];
  /** @template T @param {T[]} found @param {(one: T) => string} tell */
  const report = (found, tell) => {
    events.push(...found.slice(0, MAX_ALIKE).map(tell));
    if (found.length > MAX_ALIKE) events.push(`\u2026 and ${found.length - MAX_ALIKE} more`);
  };

  const opened = [...after.dialogs].filter(([dialog]) => !before?.dialogs.has(dialog));
  report(opened, ([dialog, name]) => `dialog opened e${refOf(dialog)} ${quote(name)}`);
  report([...(before?.dialogs ?? [])].filter(([dialog]) => !after.dialogs.has(dialog)), ([, name]) => `dialog closed ${quote(name)}`);
  const notices = [...after.notices].filter(([notice, text]) => text && before?.notices.get(notice) !== text);
  report(notices, ([notice, text]) => `${noticeKind(notice, text)} ${quote(text, 200)}`);
  report(refused, (field) => `error ${named(field)}: ${quote(field.validationMessage || 'its value is not valid')}`);
  const { focused } = after;
  const moved = focused && focused !== before?.focused && !is(focused, 'body', 'html', 'iframe');
  if (moved && (refOf(focused) !== acted || isEditable(focused))) events.push(`focus ${named(focused)}`);
  const edited = [...after.fields].filter(([field, state]) => (before?.fields.get(field) ?? state) !== state);
  report(edited, ([field, state]) => `value ${named(field)} ${state}`);
  report(newTexts(records, [...opened, ...notices, ...edited].map(([element]) => element)), (text) => `text ${quote(text, 120)}`);
  if (before && before.scroll !== after.scroll && before.url === after.url) events.push(`scrolled to ${after.scroll}`);
  if (!events.length && records.length) events.push('changed');
  return { document: documentToken, url: after.url, title: document.title, moved: before?.url !== after.url, events };
};
