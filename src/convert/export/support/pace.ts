/** How much of the page's reaction to wait for: after an action, before one, or before a check that something is gone. */
type Level = 'brief' | 'act' | 'full';

/** How long each level waits for a script, a style sheet or a frame, which the page itself cannot report. */
const RESOURCE_PATIENCE = { brief: 0, act: 500, full: 5000 };

function isLoading(page: Page, level: Level): boolean {
  return [...world.loading].some(([request, started]) => {
    const isNextPage = request.isNavigationRequest() && request.frame() === page.mainFrame();
    return request.frame().page() === page && Date.now() - started < (isNextPage ? TIMEOUT : RESOURCE_PATIENCE[level]);
  });
}

/** Waits for the requests, timers and animations with which the page is still answering the user. One that never ends is left as it stands. */
export async function settled(page: Page, level: Level = 'full'): Promise<void> {
  for (const deadline = Date.now() + TIMEOUT; !page.isClosed() && Date.now() < deadline; await pause(10)) {
    if (isLoading(page, level)) continue;
    const budget = deadline - Date.now();
    const settling = page.evaluate(([level, budget]) => (window as any).__airstep?.settle(level, budget), [level, budget]);
    // It fails when the next page replaces this one.
    const isSamePage = await Promise.race([settling, pause(budget)]).then(() => true, () => false);
    if (isSamePage && !isLoading(page, level)) return;
  }
}

/** Makes each of these actions wait for the page's reaction to the last. Playwright alone acts faster than many apps can follow. */
function paceActions(owner: any, names: string[], pageOf: (subject: any) => Page): void {
  for (const name of names) {
    const original = owner[name];
    owner[name] = async function (...given: unknown[]) {
      const [page, action] = [pageOf(this), original.bind(this, ...given)];
      // Tests of other files may share the worker.
      if (page.context() !== world.context) return await action();
      const paced = async () => {
        await settled(page, 'act');
        const result = await action();
        await settled(page, 'brief');
        return result;
      };
      // The box makes a failure point at the test's own line.
      return await base.step(name, paced, { box: true });
    };
  }
}

let areLocatorsPaced = false;

function paceTab(tab: Page): void {
  const { loading } = world;
  tab.on('request', (request) => ['document', 'script', 'stylesheet'].includes(request.resourceType()) && loading.set(request, Date.now()));
  tab.on('requestfinished', (request) => loading.delete(request));
  tab.on('requestfailed', (request) => loading.delete(request));
  paceActions(tab.keyboard, ['press', 'type'], () => tab);
  paceActions(tab.mouse, ['click', 'dblclick', 'move', 'wheel', 'up'], () => tab);
  if (areLocatorsPaced) return;
  const actions = ['click', 'dblclick', 'hover', 'check', 'uncheck', 'focus', 'fill', 'press', 'selectOption', 'setInputFiles', 'dragTo'];
  paceActions(Object.getPrototypeOf(tab.locator('html')), actions, (locator) => locator.page());
  areLocatorsPaced = true;
}
