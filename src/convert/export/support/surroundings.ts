type Headers = Record<string, string>;

/** A request, with the status of its response once that has come. */
interface Exchange {
  url: string;
  method: string;
  headers: Headers;
  body: string;
  status?: number;
  isClaimed?: boolean;
}

/** With no `status` and no `abort`, the request goes through. */
interface Stub {
  method?: string;
  status?: number;
  headers?: Headers;
  json?: unknown;
  body?: string;
  path?: string;
  abort?: boolean;
  delay?: number;
  times?: number;
}

interface Answer {
  accept: boolean;
  message?: string;
  input?: string;
  dialog?: Dialog;
}

/** What a test has set up and seen. A worker runs one test at a time. */
class World {
  context?: BrowserContext;
  isRouted = false;
  interceptor?: CDPSession;
  routes: (Stub & { url: string })[] = [];
  origins = new Map<string, { authorization?: string; headers: Headers }>();
  exchanges = { page: [] as Exchange[], request: [] as Exchange[] };
  /** The documents, scripts and style sheets that are on their way, and since when. */
  loading = new Map<Request, number>();
  answers: Answer[] = [];
  downloads: Download[] = [];
  /** In the order of use. The last is the current one. */
  tabs: Page[] = [];
  isTabAllowed = false;
  strayTabs = 0;
  locale?: string;

  constructor(locale?: string) {
    this.locale = locale;
  }
}

let world = new World();

const currentTab = () => world.tabs.filter((tab) => !tab.isClosed()).at(-1)!;
const lowerCased = (headers: Headers): Headers => Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
const pause = (ms = 0) => new Promise((done) => setTimeout(done, ms));
const oneLine = (said: string) => said.trim().replace(/\s+/g, ' ');

function watch(first: Page): void {
  const [seen, context, sent] = [world, first.context(), new WeakMap<Request, Exchange>()];
  const watchTab = (tab: Page) => {
    paceTab(tab);
    tab.on('download', (download) => seen.downloads.push(download));
    tab.on('popup', (popup) => {
      if (seen.isTabAllowed) seen.tabs.push(popup);
      else seen.strayTabs++;
      seen.isTabAllowed = false;
    });
  };
  seen.context = context;
  seen.tabs.push(first);
  watchTab(first);
  context.on('page', watchTab);
  context.on('request', (request) => {
    const exchange = { url: request.url(), method: request.method(), headers: request.headers(), body: request.postData() ?? '' };
    sent.set(request, exchange);
    seen.exchanges.page.push(exchange);
  });
  context.on('response', (response) => Object.assign(sent.get(response.request()) ?? {}, { status: response.status() }));
  context.on('dialog', (dialog) => {
    const answer = seen.answers.find((answer) => !answer.dialog);
    if (answer) answer.dialog = dialog;
    const accepts = answer?.accept ?? dialog.type() === 'beforeunload';
    // The tab may have closed meanwhile.
    (accepts ? dialog.accept(answer?.input ?? dialog.defaultValue()) : dialog.dismiss()).catch(() => {});
  });
}

/** `*` stands for any characters. */
function fitsWildcards(pattern: string, whole: string): boolean {
  const parts = pattern.split(/\*+/).map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(whole);
}

/** What the pattern leaves out, such as the host or the query, may be anything. */
function fitsAddress(pattern: string, address: string): boolean {
  const url = new URL(address);
  const [, scheme, host, path] = /^(?:([^/?]*):\/\/)?([^/?]*)(.*)$/s.exec(pattern.trim())!;
  const fits = (wanted: string, own: string) => spellingsOf(own).some((spelling) => fitsWildcards(wanted, spelling));
  const ownPath = url.pathname + (path.includes('?') ? url.search : '');
  if (scheme === undefined && host.startsWith('*') && fits(host + path, url.origin + ownPath)) return true;
  const hosts = [url.host, `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`];
  return (
    (scheme === undefined || fitsWildcards(`${scheme.toLowerCase()}:`, url.protocol)) &&
    (!host || hosts.some((own) => fitsWildcards(host.toLowerCase(), own))) &&
    (!path || fits(path, ownPath))
  );
}

function fitsRequest(wanted: { url: string; method?: string }, url: string, method: string): boolean {
  return (wanted.method ?? method).trim().toUpperCase() === method && fitsAddress(wanted.url, url);
}

/** The latest route that takes the request, once its delay is over. */
async function takeRoute(url: string, method: string): Promise<Stub> {
  const stub = world.routes.filter((stub) => stub.times !== 0 && fitsRequest(stub, url, method)).at(-1);
  if (stub?.times) stub.times--;
  if (stub?.delay) await pause(stub.delay);
  return stub ?? {};
}

const TYPES: Headers = { '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.json': 'application/json', '.svg': 'image/svg+xml' };

function responseOf({ status = 200, headers = {}, json, body = '', path }: Stub, url: string) {
  const content = path ? readFileSync(path) : Buffer.from(json === undefined ? body : JSON.stringify(json));
  const byContent = `text/${content.toString().trimStart().startsWith('<') ? 'html' : 'plain'}; charset=utf-8`;
  const type = json === undefined ? (TYPES[extname(path ?? new URL(url).pathname)] ?? byContent) : TYPES['.json'];
  return { status, headers: { 'content-type': type, ...lowerCased(headers) } as Headers, body: content };
}

async function applyRoutes(route: Route): Promise<void> {
  const stub = await takeRoute(route.request().url(), route.request().method());
  if (stub.abort) await route.abort();
  else if (stub.status) await route.fulfill(responseOf(stub, route.request().url()));
  else await route.fallback();
}

/** It holds for pages, and for `send`. */
export async function addRoute(url: string, stub: Stub): Promise<void> {
  world.routes.push({ ...stub, url });
  if (!world.isRouted) await world.context?.route(() => true, applyRoutes);
  world.isRouted = true;
}

export async function removeRoutes(url?: string): Promise<void> {
  const kept = world.routes.filter((route) => url !== undefined && route.url !== url);
  if (url !== undefined) expect(kept.length, `the routes left without ${url}`).toBeLessThan(world.routes.length);
  world.routes = kept;
}

/** Adds to every request for one origin, and to none for another. With a page, it needs Chromium. */
export async function showToOrigin(origin: string, { username, password, headers = {} }: { username?: string; password?: string; headers?: Headers } = {}) {
  const authorization = username === undefined ? undefined : `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  const { origins, context } = world;
  origins.set(new URL(origin).origin, { authorization, headers: lowerCased(headers) });
  if (!context || world.interceptor) return;
  // Headers from `route.continue` would follow a redirect to any origin.
  const session = (world.interceptor = await context.browser()!.newBrowserCDPSession());
  session.on('Fetch.requestPaused', ({ requestId, request }) => {
    const shown = origins.get(new URL(request.url).origin);
    const all = shown && { ...(shown.authorization && { authorization: shown.authorization }), ...lowerCased(request.headers), ...shown.headers };
    const headers = all && Object.entries(all).map(([name, value]) => ({ name, value }));
    // The page may have given the request up.
    session.send('Fetch.continueRequest', { requestId, headers }).catch(() => {});
  });
  await session.send('Fetch.enable');
}

/** One hop of `send`. */
async function sendOnce(request: APIRequestContext, { url, method, headers: own, body }: Omit<Exchange, 'body'> & { body?: string }, timeout: number) {
  const shown = world.origins.get(new URL(url).origin);
  const headers: Headers = {
    ...(world.locale && world.locale !== 'en-US' && { 'accept-language': world.locale }),
    ...(shown?.authorization && { authorization: shown.authorization }),
    ...shown?.headers,
    ...own,
  };
  const exchange: Exchange = { url, method, headers, body: body ?? '' };
  world.exchanges.request.push(exchange);
  const started = Date.now();
  const stub = await takeRoute(url, method);
  const left = timeout - (Date.now() - started);
  if (stub.abort || left <= 0) throw new Error(`A route ${stub.abort ? 'aborted' : 'outlasted'} ${method} ${url}.`);
  const data = body === undefined ? undefined : Buffer.from(body);
  const real = stub.status ? undefined : await request.fetch(url, { method, headers, data, timeout: left, maxRedirects: 0 });
  const response = real ? { status: real.status(), headers: real.headers(), body: await real.body() } : responseOf(stub, url);
  exchange.status = response.status;
  return { ...response, body: response.body.toString() };
}

interface WantedRequest {
  url: string;
  method?: string;
  times?: number;
  from?: 'page' | 'request';
  timeout?: number;
}

/** Waits for a request that passes `check` and that no earlier call has taken, or counts all that pass. */
export async function expectRequest({ from = 'page', times, timeout = TIMEOUT, ...wanted }: WantedRequest, check = (_: Exchange) => {}): Promise<void> {
  const judge = async () => {
    if (from === 'page' && times !== undefined) await settled(currentTab());
    let miss: unknown = new Error(`There was no new request to ${wanted.url}.`);
    const candidates = world.exchanges[from].filter((one) => fitsRequest(wanted, one.url, one.method) && (times !== undefined || !one.isClaimed));
    const passing = candidates.filter((exchange) => {
      try {
        check(exchange);
        return true;
      } catch (error) {
        miss = error;
        return false;
      }
    });
    if (times !== undefined) expect(passing.length, `the count of requests to ${wanted.url}`).toBe(times);
    else if (passing.length) passing[0].isClaimed = true;
    else throw miss;
  };
  await (from === 'page' ? expect(judge).toPass({ intervals: [20], timeout }) : judge());
}

/** Says how to answer a dialog that the next step opens. `dialogAnswered` then checks it. */
export function answerDialog(answer: Answer): void {
  world.answers.push(answer);
}

export async function dialogAnswered({ timeout = TIMEOUT } = {}): Promise<void> {
  const [answer] = world.answers;
  try {
    await expect.poll(() => !!answer.dialog, { message: 'a dialog opens', intervals: [20], timeout }).toBe(true);
  } finally {
    world.answers.shift();
  }
  expect(oneLine(answer.dialog!.message())).toContain(oneLine(answer.message ?? ''));
  if (answer.input !== undefined) expect(answer.dialog!.type()).toBe('prompt');
}

/** Lets the next step open a tab, which `switchTab` then finds. */
export function allowTab(): void {
  world.isTabAllowed = true;
}

/** How many tabs Chromium has opened that Playwright has yet to tell of. */
async function untoldTabs(): Promise<number> {
  const [context, tab] = [world.context!, currentTab()];
  if (!tab || context.browser()?.browserType().name() !== 'chromium') return 0;
  const session = await context.newCDPSession(tab);
  const { browserContextId } = (await session.send('Target.getTargetInfo')).targetInfo;
  const { targetInfos } = await session.send('Target.getTargets');
  const open = targetInfos.filter((target) => target.type === 'page' && target.browserContextId === browserContextId && !target.subtype);
  return Math.max(0, open.length - context.pages().length);
}

async function turnTo(tab: Page) {
  world.tabs.push(tab);
  await tab.bringToFront();
  return fixturesOf(tab);
}

export async function openTab(address: string) {
  const tab = await world.context!.newPage();
  await tab.goto(address);
  return turnTo(tab);
}

export async function switchTab({ index, url = '', title = '', timeout = TIMEOUT }: { index?: number; url?: string; title?: string; timeout?: number }) {
  // Playwright tells of a new tab only once its page has begun to arrive. One that is later still fails the test.
  for (let left = 2000; world.isTabAllowed && index !== undefined && left > 0; left -= 20) await pause(20);
  let matches: Page[] = [];
  const count = async () => {
    const tabs = world.context!.pages();
    const titles = await Promise.all(tabs.map((tab) => tab.title().catch(() => '')));
    matches = tabs.filter((tab, at) => spellingsOf(tab.url()).some((own) => own.includes(url)) && titles[at].includes(title));
    if (index !== undefined) matches = matches.filter((tab, _, all) => tab === all.at(index));
    return matches.length;
  };
  await expect.poll(count, { message: 'the tabs that match', intervals: [20], timeout }).toBeGreaterThan(0);
  expect(matches.length, 'the tabs that match').toBe(1);
  world.isTabAllowed = false;
  return turnTo(matches[0]);
}

export async function closeTab() {
  expect(world.context!.pages().length, 'the tabs that are open').toBeGreaterThan(1);
  await currentTab().close();
  return turnTo(currentTab() ?? world.context!.pages()[0]);
}

/** Waits for the latest such download that no earlier call has taken, and gives its text. */
export async function expectDownload({ name = '*', contains = [] as string[], sameAs = '', timeout = TIMEOUT } = {}): Promise<string> {
  const latest = () => world.downloads.filter((download) => fitsWildcards(name, download.suggestedFilename())).at(-1);
  await expect.poll(() => !!latest(), { message: `a new download named ${name}`, intervals: [20], timeout }).toBe(true);
  const [download] = world.downloads.splice(world.downloads.indexOf(latest()!), 1);
  const bytes = readFileSync(await download.path());
  if (sameAs) expect(bytes.equals(readFileSync(sameAs)), `the download has the bytes of ${sameAs}`).toBe(true);
  const content = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
  for (const part of contains) expect(content).toContain(part);
  return content;
}

/** A time with no offset is in the page's time zone. */
export async function setClock(page: Page, time: string, { frozen = false } = {}): Promise<void> {
  const moment = await page.evaluate((written) => new Date(written).getTime(), time.trim().replace(/^[\d-]+$/, '$&T00:00'));
  await (frozen ? page.clock.setFixedTime(moment) : page.clock.setSystemTime(moment));
}

type Items = { name: string; value: string }[];

/** Playwright's own file, with the `sessionStorage` of the current page added. */
export async function saveState(page: Page, path: string): Promise<void> {
  await settled(page);
  const { cookies, origins } = await page.context().storageState();
  const all: { origin: string; localStorage: Items; sessionStorage?: Items }[] = origins;
  if (page.url().startsWith('http')) {
    const { origin } = new URL(page.url());
    if (!all.some((one) => one.origin === origin)) all.push({ origin, localStorage: [] });
    const items = await page.evaluate(() => Object.entries(sessionStorage).map(([name, value]) => ({ name, value })));
    all.find((one) => one.origin === origin)!.sessionStorage = items;
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ cookies, origins: all }), { mode: 0o600 });
  chmodSync(path, 0o600);
}

/** Replaces cookies and storage, and leaves a blank page. */
export async function loadState(page: Page, path: string): Promise<void> {
  const { cookies = [], origins = [] } = JSON.parse(readFileSync(path, 'utf8'));
  const visited = world.exchanges.page.filter(({ url }) => url.startsWith('http')).map(({ url }) => [new URL(url).origin, []]);
  const sessions = new Map<string, Items>([...visited, ...origins.map((one: any) => [one.origin, one.sessionStorage ?? []])]);
  const requests = world.exchanges.page.length;
  // Only a page of the origin reaches its `sessionStorage`, so an empty one stands in.
  const [anywhere, blank] = [() => true, (route: Route) => route.fulfill({ contentType: 'text/html', body: '' })];
  await page.route(anywhere, blank);
  for (const [origin, items] of sessions) {
    await page.goto(origin);
    await page.evaluate((items) => {
      sessionStorage.clear();
      for (const { name, value } of items) sessionStorage.setItem(name, value);
    }, items);
  }
  await page.goto('about:blank');
  await page.unroute(anywhere, blank);
  world.exchanges.page.length = requests;
  await page.context().setStorageState({ cookies, origins: origins.map((one: any) => ({ origin: one.origin, localStorage: one.localStorage ?? [] })) });
}
