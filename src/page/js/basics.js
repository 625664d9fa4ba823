// What needs no DOM. A device's script starts with this file too.

const { stringify } = JSON;

/**
 * Commands that Rust calls by name. Each file adds its own.
 * @type {Record<string, (args: any) => unknown>}
 */
const commands = {};

/** A fault in the step rather than in this script. Its message reaches the user as it is. */
class StepFailure extends Error {}

/** @param {string | null | undefined} text */
const normalize = (text) => (text ?? '').replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim();

/** For comparing, never for showing: an accent may be stored with its letter or after it. @param {string} text */
const composed = (text) => text.normalize('NFC');

/** Text as it is compared with other text. @param {string | null | undefined} text */
const comparable = (text) => composed(normalize(text));

/** Cuts at a word, so that no part of a secret is left behind unrecognised. @param {string} text @param {number} limit */
function quote(text, limit = 80) {
  const end = text.length > limit ? text.indexOf(' ', limit) : -1;
  return stringify(end < 0 ? text : `${text.slice(0, end)}\u2026`);
}

/** Maestro's test of a whole value: a pattern that ignores case, or the text as written. @param {string} pattern */
function maestroMatcher(pattern) {
  const written = composed(pattern);
  // Java's syntax that JavaScript lacks: leading flags and quoted spans.
  const source = written
    .replace(/^\(\?[imsu]+\)/, '')
    .replace(/\\Q(.*?)(?:\\E|$)/gs, (_, quoted) => escapeRegExp(quoted));
  const compile = (/** @type {string} */ text, /** @type {string} */ flags) => {
    try {
      return RegExp(text, flags) && RegExp(`^(?:${text})$`, flags);
    } catch {
      return undefined;
    }
  };
  const regex = compile(source, 'isu') ?? compile(source, 'is') ?? RegExp(`^${escapeRegExp(written)}$`, 'is');
  return (/** @type {string} */ value) =>
    [value, value.replaceAll('\n', ' '), normalize(value)].map(composed).some((text) => text === written || regex.test(text));
}

/** @param {string} text */
const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
