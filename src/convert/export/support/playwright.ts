// What tests exported by airstep share. They need Playwright Test 1.66 or later, and nothing of airstep.

import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import { test as base } from '@playwright/test';
import type { APIRequestContext, BrowserContext, CDPSession, Dialog, Download, FrameLocator, Locator, Page, Request, Route } from '@playwright/test';
import { resolver } from './airstep-resolver';

/** How long a step waits for its element. */
const TIMEOUT = 10_000;
/** Playwright's default limit on a whole test. A flow limits each step instead. */
const USUAL_TEST_TIMEOUT = 30_000;

type Direction = 'up' | 'down' | 'left' | 'right';

interface Finding {
  /** Read the selector as Maestro does. */
  maestro?: boolean;
  /** Keep only the nearest match, or Maestro's first. */
  best?: boolean;
  /** Take hidden elements if no shown one matches. */
  hidden?: boolean;
}

/** Runs in each frame. Positions are compared across frames, so it asks the outermost one that it can reach. */
function selectorEngine() {
  return {
    queryAll(_root: Node, query: string): Element[] {
      let outermost: any = window;
      while (outermost.frameElement && outermost.parent.__airstep) outermost = outermost.parent;
      const found: Element[] = outermost.__airstep?.find(JSON.parse(query)) ?? [];
      return found.filter((element) => element.ownerDocument === document);
    },
  };
}

export const expect = base.expect.configure({ timeout: TIMEOUT });

export const test = base.extend<
  {
    /** The page with all its frames. */
    ui: FrameLocator;
    /** What is shown with this whole text, label, placeholder or value, or fits these keys, in any frame. */
    find: (selector: Selector, finding?: Finding) => Locator;
    /** Whether the test calls `setClock`. */
    setsClock: boolean;
    freshWorld: void;
  },
  { flowSelectors: void }
>({
  actionTimeout: TIMEOUT,
  navigationTimeout: Math.max(TIMEOUT, 30_000),
  flowSelectors: [
    async ({ playwright }, use) => {
      await playwright.selectors.register('flow', selectorEngine);
      await use();
    },
    { scope: 'worker', auto: true },
  ],
  setsClock: [false, { option: true }],
  freshWorld: [
    async ({ locale }, use, info) => {
      if (info.timeout === USUAL_TEST_TIMEOUT) info.setTimeout(3_600_000);
      world = new World(locale);
      await use();
      await world.interceptor?.detach();
    },
    { auto: true },
  ],
  page: async ({ page, setsClock }, use) => {
    // Playwright's clock replaces the timers, so it comes before the script that watches them.
    if (setsClock) await page.clock.setSystemTime(Date.now());
    await page.context().addInitScript(resolver);
    watch(page);
    await use(page);
    expect((await untoldTabs()) + world.strayTabs, 'A flow goes on in a tab that opens. Put `switchTab` straight after the step that opens it').toBe(0);
  },
  ui: ({ page }, use) => use(fixturesOf(page).ui),
  find: ({ page }, use) => use(fixturesOf(page).find),
});

function fixturesOf(page: Page) {
  const ui = page.frameLocator();
  const find = (selector: Selector, finding?: Finding) => {
    const query = { selector: typeof selector === 'string' ? { text: selector } : selector, ...finding };
    return ui.locator(`flow=${JSON.stringify(query)}`);
  };
  return { page, ui, find };
}

/** The element that has the focus. */
function focused(page: Page): Locator {
  return page.frameLocator().locator(':focus:not(iframe)').last();
}

/** Types at the focus, and fails if nothing has it. */
export async function typeText(page: Page, typed: string): Promise<void> {
  await expect(focused(page), 'a focused element').toBeAttached();
  await page.keyboard.type(typed);
}

/** Presses Backspace `count` times, or empties the focused field. */
export async function erase(page: Page, count?: number): Promise<void> {
  if (count === undefined) await focused(page).press('ControlOrMeta+a');
  for (let left = count ?? 1; left > 0; left--) await focused(page).press('Backspace');
}

/** A field's value, or else the element's text, placeholder or name. */
export async function textOf(target: Locator): Promise<string> {
  await settled(target.page(), 'act');
  return target.evaluate((element) => (window as any).__airstep.textOf(element));
}

async function comesTo(state: 'attached' | 'detached', target: Locator, wait: number): Promise<boolean> {
  await settled(target.page());
  if (wait) await target.first().waitFor({ state, timeout: wait }).catch(() => {});
  return (await target.count()) > 0 === (state === 'attached');
}

export const isShown = (target: Locator, wait = 0) => comesTo('attached', target, wait);
export const isGone = (target: Locator, wait = 0) => comesTo('detached', target, wait);

/** Unlike Playwright's own, these fail where the history ends. */
async function traverse(page: Page, move: () => Promise<unknown>): Promise<void> {
  await Promise.all([page.waitForEvent('framenavigated', (frame) => frame === page.mainFrame()), move()]);
  expect(page.url(), 'the page in the history').not.toBe('about:blank');
}

export const goBack = (page: Page) => traverse(page, () => page.goBack());
export const goForward = (page: Page) => traverse(page, () => page.goForward());

export async function setLocation(page: Page, place: { latitude: number; longitude: number }): Promise<void> {
  await page.context().grantPermissions(['geolocation']);
  await page.context().setGeolocation(place);
}

export const joinUrl = (path: string, base: string) => new URL(path, base).href;

const spellingsOf = (url: string) => [url, url.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replace(/%/g, ''), 'hex').toString())];

/** For `toHaveURL`. An address fits as it is sent, or as the address bar shows it. */
export function urlThat({ equals, contains = '', matches = '' }: { equals?: string; contains?: string; matches?: string }) {
  return ({ href }: URL) => {
    const spellings = spellingsOf(href);
    const isWhole = equals === undefined || new URL(equals).href === href;
    return isWhole && spellings.some((url) => url.includes(contains)) && spellings.some((url) => new RegExp(matches).test(url));
  };
}

/** Drops all cookies, and the storage of one origin. It needs Chromium. */
export async function clearState(page: Page, app: string): Promise<void> {
  await page.context().clearCookies();
  const session = await page.context().newCDPSession(page);
  await session.send('Storage.clearDataForOrigin', { origin: new URL(app).origin, storageTypes: 'all' });
  if (page.url().startsWith(new URL(app).origin)) await page.evaluate(() => sessionStorage.clear());
}

/** Turns the wheel by half a viewport, over the middle of the screen. */
export async function scroll(page: Page, direction: Direction): Promise<void> {
  const { width, height } = page.viewportSize()!;
  const [x, y] = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] }[direction];
  await page.mouse.move(width / 2, height / 2);
  await page.mouse.wheel((x * width) / 2, (y * height) / 2);
  await settled(page);
}

export async function scrollUntilVisible(target: Locator, how: { direction: Direction; percentage: number; timeout: number }): Promise<void> {
  const inView = () => expect(target.first()).toBeInViewport({ ratio: how.percentage / 100, timeout: 200 });
  await expect(() => inView().catch(() => scroll(target.page(), how.direction).then(inView))).toPass({ intervals: [0], timeout: how.timeout });
}

export async function drag(page: Page, from: [number, number], to: [number, number]): Promise<void> {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 20 });
  await page.mouse.up();
}

export const besideTest = (path: string) => resolve(dirname(test.info().file), path);

interface Sending {
  headers?: Record<string, string>;
  query?: Record<string, string>;
  json?: unknown;
  body?: string;
  timeout?: number;
}

/** Any status is an answer. */
export async function send(request: APIRequestContext, method: string, url: string, { headers = {}, query = {}, json, body, timeout = 30_000 }: Sending = {}) {
  const address = new URL(url);
  const more = new URLSearchParams(query).toString();
  if (more) address.search += (address.search && '&') + more;
  const isTyped = json === undefined || Object.keys(headers).some((name) => name.toLowerCase() === 'content-type');
  const data = json === undefined ? body : JSON.stringify(json);
  const own = lowerCased(isTyped ? headers : { 'content-type': 'application/json', ...headers });
  let hop = { url: address.href, method: method.toUpperCase(), headers: own, body: data };
  // Playwright would take the headers of one origin along to the next, so each redirect is followed here.
  for (let redirects = 0; redirects <= 20; redirects++) {
    const response = await sendOnce(request, hop, timeout);
    const { status, headers: { location } } = response;
    if (![301, 302, 303, 307, 308].includes(status) || !location) return { ...response, ok: status >= 200 && status < 300 };
    const next = new URL(location, hop.url);
    const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
    const dropped = [...(becomesGet ? ['content-type'] : []), ...(next.origin === new URL(hop.url).origin ? [] : ['authorization', 'cookie'])];
    const kept = Object.fromEntries(Object.entries(hop.headers).filter(([name]) => !dropped.includes(name)));
    hop = { url: next.href, method: becomesGet ? 'GET' : hop.method, headers: kept, body: becomesGet ? undefined : hop.body };
  }
  throw new Error(`${url} redirects more than 20 times.`);
}

/** The value at a path in a JSON body. A negative position counts from the end. */
export function pick(response: { body: string }, ...path: (string | number)[]): unknown {
  return path.reduce((value: any, key) => {
    if (Array.isArray(value)) return typeof key === 'number' ? value[key < 0 ? value.length + key : key] : undefined;
    return value && typeof value === 'object' && Object.keys(value).includes(key as string) ? value[key] : undefined;
  }, JSON.parse(response.body));
}
