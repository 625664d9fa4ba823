/** A selector of a flow: the whole text, or keys such as `{ text: 'Edit', rightOf: { text: 'Milk' } }`. */
export type Selector = string | Record<string, unknown>;

/** A variable that must be set. Secrets reach the tests this way. */
export function env(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`Set the environment variable ${name}.`);
  return value;
}

/** A value as a flow inserts it into text. */
export function text(value: unknown): string {
  if (value === undefined) throw new Error('This value is not set.');
  return typeof value === 'object' && !(value instanceof Date) ? JSON.stringify(value) : String(value);
}

/** Whether a flow counts a value as true. */
export function isTrue(value: unknown): boolean {
  const written = text(value ?? null).trim();
  return !/^(|false|undefined|null)$/i.test(written) && Number(written) !== 0;
}

export function randomText(alphabet: string, length: number): string {
  return Array.from({ length }, () => alphabet[Math.floor(Math.random() * alphabet.length)]).join('');
}

export async function withRetries(retries: number, steps: () => Promise<void>): Promise<void> {
  try {
    await steps();
  } catch (error) {
    if (retries === 0) throw error;
    await withRetries(retries - 1, steps);
  }
}

/** Fails a test that lacks steps of its flow. Remove the call once each TODO is done. */
export function untranslated(count: number, first: string): void {
  throw new Error(`Not translated: ${first} (${count} in all; see the TODO comments)`);
}
