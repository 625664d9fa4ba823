// What an action changed, for its receipt.

const DIALOGS = 'dialog[open], [role=dialog], [role=alertdialog]';
const NOTICES =
  '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], [class*=toast], [class*=Toast], [class*=snackbar], [class*=Snackbar], [class*=error], [class*=Error], [id*=error], [class*=invalid-feedback], [class*=alert-], [class*=flash-], .flash, li.success, p.success, div.success';
const STATEFUL = 'input, textarea, select, [contenteditable], [aria-checked], [aria-pressed], [aria-expanded], summary';

/** Each with its text. @param {(Document | ShadowRoot)[]} [roots] */
function shownNotices(roots) {
  const notices = deepest(queryAll(NOTICES, roots).filter((element) => element.textContent?.trim() && !element.querySelector('input, select') && isShown(element)));
  return new Map(notices.map((notice) => [notice, readableText(notice, { limit: 300 })]));
}

function observe() {
  const { roots } = searchRoots();
  const focused = focusedElement();
  const dialogs = queryAll(DIALOGS, roots).filter(isShown);
  return {
    roots,
    url: location.href,
    scroll: [scrollX, scrollY].map(Math.round).join(),
    focused: is(focused, 'body', 'html', 'iframe') ? null : focused,
    dialogs: new Map(dialogs.map((dialog) => [dialog, containerName(dialog, 'dialog') || readableText(dialog, { limit: 100 })])),
    notices: shownNotices(roots),
    fields: new Map(queryAll(STATEFUL, roots).map((field) => [field, stateText(fieldValue(field, roleOf(field)), statesOf(field))])),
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
  for (const root of before.roots) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true });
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

commands.shownError = () => {
  const [, text] = [...shownNotices()].find(([notice, words]) => words && noticeKind(notice, words) === 'error') ?? [];
  return text && quote(text, 200);
};

/** The texts that the changes brought, but for those of `told`. @param {MutationRecord[]} records @param {Element[]} told */
function newTexts(records, told) {
  const holder = (/** @type {Node} */ node) => (isElement(node) ? node : (node.parentElement ?? []));
  const reveals = (/** @type {MutationRecord} */ { attributeName, oldValue }) =>
    attributeName === 'hidden' || (attributeName === 'style' && /display:\s*none/.test(oldValue ?? ''));
  const changed = new Set(
    records.flatMap((record) =>
      record.type === 'childList' ? [...record.addedNodes].slice(0, 200).flatMap(holder) : record.type === 'characterData' || reveals(record) ? holder(record.target) : [],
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
  // Scripts also make a field invalid for a moment, to ask the browser something.
  const refusals = [...new Set(refused)].filter((field) => field.validity?.valid !== true).map((field) => /** @type {const} */ ([field, field.validationMessage || 'its value is not valid']));
  const events = eventsBetween(before, after, { acted, refusals, noticeKind, newTexts: (told) => newTexts(records, told) });
  if (before && before.scroll !== after.scroll && before.url === after.url) events.push(`scrolled to ${after.scroll}`);
  if (!events.length && records.length) events.push('changed');
  return { document: documentToken, url: after.url, title: document.title, moved: before?.url !== after.url, events };
};
