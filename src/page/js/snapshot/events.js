// The lines of a receipt. It runs on a page and on a device's hierarchy.

/** More events of one kind than this are only counted. */
const MAX_ALIKE = 4;

/** @param {string} value @param {string[]} states */
const stateText = (value, states) => [...(value || !states.length ? [`=${quote(value, 200)}`] : []), ...states].join(' ');

/**
 * @param {Observed | undefined} before @param {Observed} after
 * @param {object} more
 * @param {number} [more.acted] The ref that the receipt has described already.
 * @param {(readonly [Element, string])[]} [more.refusals] Fields whose value was refused, and why.
 * @param {(notice: Element, text: string) => string} [more.noticeKind]
 * @param {(told: Element[]) => string[]} more.newTexts The texts that have come, but for those of `told`.
 */
function eventsBetween(before, after, { acted, refusals = [], noticeKind = () => 'toast', newTexts }) {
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
  const notices = [...(after.notices ?? [])].filter(([notice, text]) => text && before?.notices?.get(notice) !== text);
  report(notices, ([notice, text]) => `${noticeKind(notice, text)} ${quote(text, 200)}`);
  report(refusals, ([field, why]) => `error ${named(field)}: ${quote(why)}`);
  const { focused } = after;
  if (focused && focused !== before?.focused && (refOf(focused) !== acted || isEditable(focused))) events.push(`focus ${named(focused)}`);
  const edited = [...after.fields].filter(([field, state]) => (before?.fields.get(field) ?? state) !== state);
  report(edited, ([field, state]) => `value ${named(field)} ${state}`);
  report(newTexts([...opened, ...notices, ...edited].map(([element]) => element)), (text) => `text ${quote(text, 120)}`);
  return events;
}
