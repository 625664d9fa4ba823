// What tests exported by airstep for vscode-extension-tester share. They need nothing of airstep.

import { By, Key, VSBrowser, type WebElement } from 'vscode-extension-tester';
import { resolver } from './airstep-resolver';

export { Key, VSBrowser };

/** How long a step waits for its element. */
const TIMEOUT = 10_000;

const driver = () => VSBrowser.instance.driver;

/** The selector as Maestro reads it. */
export const asInMaestro = (selector: Selector): Selector => ({ ...keysOf(selector), maestro: true });

const keysOf = (selector: Selector) => (typeof selector === 'string' ? { text: selector } : selector);

/** Calls the resolver in the current frame. */
async function ask<T>(method: string, ...values: unknown[]): Promise<T> {
  if (await driver().executeScript('return !window.__airstep')) await driver().executeScript(resolver);
  return driver().executeScript<T>('return window.__airstep[arguments[0]](...arguments[1])', method, values);
}

async function enter(frames: WebElement[]): Promise<void> {
  await driver().switchTo().defaultContent();
  for (const frame of frames) await driver().switchTo().frame(frame);
}

/** Every match, with the frames around it. Webviews are frames. */
async function matches(selector: Selector, best: boolean, frames: WebElement[] = []): Promise<{ element: WebElement; frames: WebElement[] }[]> {
  const { maestro, ...keys } = keysOf(selector);
  await enter(frames);
  const found = (await ask<WebElement[]>('findHere', { selector: keys, maestro, best })).map((element) => ({ element, frames }));
  for (const frame of await ask<WebElement[]>('findHere', { selector: { css: 'iframe' } })) {
    found.push(...(await matches(selector, best, [...frames, frame])));
  }
  return found;
}

/** Tries until `attempt` gives something, and then throws what it last threw. */
async function eventually<T>(timeout: number, attempt: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + timeout; ; await driver().sleep(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
  }
}

async function expectCount(selector: Selector, best: boolean, wanted: string, fits: (count: number) => boolean) {
  const found = await matches(selector, best);
  if (!fits(found.length)) throw new Error(`${found.length} elements match ${JSON.stringify(selector)}, and there must be ${wanted}.`);
  return found;
}

/** The one match, with the driver in its frame. */
async function only(selector: Selector, mustBeEnabled = true): Promise<WebElement> {
  const [{ element, frames }] = await expectCount(selector, true, 'one', (count) => count === 1);
  await enter(frames);
  if (mustBeEnabled && !(await ask('isEnabled', element))) throw new Error(`${JSON.stringify(selector)} is disabled.`);
  return element;
}

/** The one match, once the pointer can reach it. */
function reachable(selector: Selector, timeout: number, mustBeEnabled = true): Promise<WebElement> {
  return eventually(timeout, async () => {
    const element = await only(selector, mustBeEnabled);
    if (!(await ask('isReachable', element))) throw new Error(`${JSON.stringify(selector)} is covered.`);
    return element;
  });
}

export const workbenchReady = () => VSBrowser.instance.waitForWorkbench();

/** The page script was not there to see the window's work begin, so this allows it a second. */
export const settled = () => driver().sleep(1000);

export async function tap(selector: Selector, timeout = TIMEOUT): Promise<void> {
  await (await reachable(selector, timeout)).click();
}

export async function doubleTap(selector: Selector, timeout = TIMEOUT): Promise<void> {
  const element = await reachable(selector, timeout);
  await driver().actions().doubleClick(element).perform();
}

export async function hoverOver(selector: Selector, timeout = TIMEOUT): Promise<void> {
  const origin = await reachable(selector, timeout, false);
  await driver().actions().move({ origin }).perform();
}

export async function setChecked(selector: Selector, checked: boolean, timeout = TIMEOUT): Promise<void> {
  const state = async () => ask('isChecked', await only(selector));
  if ((await eventually(timeout, state)) !== checked) await tap(selector, timeout);
  await eventually(timeout, async () => assertEqual(await state(), checked));
}

export async function selectOption(selector: Selector, choice: { label?: string; value?: string }, timeout = TIMEOUT): Promise<void> {
  await eventually(timeout, async () => {
    for (const option of await (await only(selector)).findElements(By.css('option:enabled'))) {
      const [label, value] = [await option.getAttribute('label'), await option.getAttribute('value')];
      if (label === choice.label || value === choice.value) return option.click();
    }
    throw new Error(`${JSON.stringify(selector)} has no option ${JSON.stringify(choice)}.`);
  });
}

export async function textOf(selector: Selector, timeout = TIMEOUT): Promise<string> {
  return eventually(timeout, async () => ask<string>('textOf', await only(selector, false)));
}

/** Keys go to the focus, in whichever frame it is. */
export async function typeText(typed: string): Promise<void> {
  await eventually(TIMEOUT, () => expectCount({ css: ':focus' }, false, 'a focused one', (count) => count > 0));
  await driver().actions().sendKeys(typed).perform();
}

/** Holds all but the last of the keys while it presses that. */
export async function press(...keys: string[]): Promise<void> {
  const actions = driver().actions();
  for (const key of keys) actions.keyDown(key);
  for (const key of keys.reverse()) actions.keyUp(key);
  await actions.perform();
}

/** Presses Backspace `count` times, or empties the focused field. */
export async function erase(count?: number): Promise<void> {
  if (count === undefined) await press(process.platform === 'darwin' ? Key.META : Key.CONTROL, 'a');
  await typeText(Key.BACK_SPACE.repeat(count ?? 1));
}

export async function fillIn(selector: Selector, value: string, timeout = TIMEOUT): Promise<void> {
  const element = await eventually(timeout, () => only(selector));
  await element.clear();
  await element.sendKeys(value);
}

export async function assertVisible(selector: Selector, timeout = TIMEOUT): Promise<void> {
  await eventually(timeout, () => expectCount(selector, false, 'at least one', (count) => count > 0));
}

export async function assertNotVisible(selector: Selector, timeout = TIMEOUT): Promise<void> {
  await settled();
  await eventually(timeout, () => expectCount(selector, false, 'none', (count) => count === 0));
}

const succeeds = (check: Promise<void>) => check.then(() => true, () => false);

export const isShown = (selector: Selector, wait = 0) => succeeds(settled().then(() => assertVisible(selector, wait)));
export const isGone = (selector: Selector, wait = 0) => succeeds(assertNotVisible(selector, wait));

export function assertEqual(actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`Expected ${JSON.stringify(expected)}, but found ${JSON.stringify(actual)}.`);
}

export function assertContains(whole: string, part: string): void {
  if (!whole.includes(part)) throw new Error(`Expected ${JSON.stringify(part)} in ${JSON.stringify(whole)}.`);
}
