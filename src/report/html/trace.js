/**
 * Shows a flow's trace: the screen before and after each step, with its snapshot, console and requests.
 * It is joined with report.js into one module, and uses that file's helpers.
 *
 * @typedef {string | [string, string[], Copied[], Particulars?]} Copied See page/js/likeness.js.
 * @typedef {{ svg?: true, asset?: string, state?: Record<string, unknown>, layer?: true, scroll?: [number, number],
 *   shadow?: Copied[], frame?: Copied, quirks?: true }} Particulars
 * @typedef {{ url: string, viewport: { width: number, height: number }, snapshot: string, tree: Copied | null,
 *   image: string | null }} Shown
 * @typedef {{ endMs: number, browser: string | null, screen: number | null, note: string | null,
 *   target: number[] | null, console: string[] }} Moment
 * @typedef {{ name: string, value: string }} Header
 * @typedef {{ time: number, _startMs: number, _resourceType: string,
 *   request: { method: string, url: string, headers: Header[], postData?: { text: string } },
 *   response: { status: number, headers: Header[], _error: string | null } }} HarEntry
 * @typedef {{ steps: Moment[], screens: Shown[], har: { log: { entries: HarEntry[] } } }} Trace
 */

/**
 * Builds a copied document in a frame, where no script runs and nothing is fetched.
 * @param {HTMLIFrameElement} frame
 * @param {Copied} copied
 */
function fillFrame(frame, copied) {
  if (typeof copied === "string") return;
  const [, , content, { quirks, scroll: [left, top] = [0, 0] } = {}] = copied;
  frame.setAttribute("sandbox", "allow-same-origin");
  frame.srcdoc = quirks ? "" : "<!doctype html>";
  frame.onload = () => {
    const target = frame.contentDocument;
    if (!target) return;
    /** Work that needs the elements to be laid out. @type {(() => unknown)[]} */
    const finishing = [];
    /** @type {(node: Copied) => Node | string} */
    const build = (node) => {
      if (typeof node === "string") return node;
      const [tag, attributes, children, { svg, asset, state, layer, scroll, shadow, frame: inner } = {}] = node;
      const name = /^[a-z][\w.-]*$/i.test(tag) && !/^(script|meta|base|link)$/i.test(tag) ? tag : "span";
      const element = target.createElementNS(svg ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml", name);
      for (let index = 0; index < attributes.length; index += 2) {
        const attribute = attributes[index].replace("xlink:", "");
        if (/^[a-z_][\w.:-]*$/i.test(attribute) && !(layer && attribute === "open")) element.setAttribute(attribute, attributes[index + 1]);
      }
      for (const child of children) element.append(build(child));
      if (asset && tag === "img") element.setAttribute("src", assets[asset] ?? "");
      else if (asset) element.textContent = assets[asset] ?? "";
      if (inner && tag === "iframe") fillFrame(/** @type {HTMLIFrameElement} */ (element), inner);
      if (shadow) finishing.push(() => element.attachShadow({ mode: "open" }).append(...shadow.map(build)));
      for (const key of ["value", "checked", "selected"]) if (state && key in state) finishing.push(() => Reflect.set(element, key, state[key]));
      const lifted = /** @type {HTMLDialogElement} */ (element);
      if (layer) finishing.push(() => (tag === "dialog" ? lifted.showModal() : lifted.showPopover()));
      if (scroll) finishing.push(() => requestAnimationFrame(() => element.scrollTo({ left: scroll[0], top: scroll[1], behavior: "instant" })));
      return element;
    };
    const nodes = content.map(build);
    const root = /** @type {Element} */ (nodes[content.findIndex((node) => node[0] === "html")] ?? target.createElement("html"));
    root.append(...nodes.filter((node) => node !== root));
    target.documentElement.replaceWith(root);
    for (const finish of finishing) {
      try {
        finish();
      } catch {
        // One element that cannot take its state leaves the rest as they were.
      }
    }
    for (const animation of target.getAnimations()) animation.currentTime = 1e7;
    target.defaultView?.scrollTo({ left, top, behavior: "instant" });
  };
}

/** The screen at its own size, scaled to fit. @type {(shown: Shown, target: number[] | null) => HTMLElement} */
function screenView({ viewport: { width, height }, tree, image }, target) {
  const picture = image ? el("img", { src: assets[image], alt: "Screenshot" }) : el("iframe", { title: "The page", inert: true });
  if (tree && picture instanceof HTMLIFrameElement) fillFrame(picture, tree);
  const outline = target && el("div", "target");
  if (outline) ["left", "top", "width", "height"].forEach((side, index) => outline.style.setProperty(side, `${target[index]}px`));
  const sheet = el("div", "sheet", picture, outline);
  Object.assign(sheet.style, { width: `${width}px`, height: `${height}px` });
  const stage = el("div", "stage", sheet);
  new ResizeObserver(() => {
    const scale = Math.min(1, stage.clientWidth / width, stage.clientHeight / height);
    sheet.style.transform = `translate(${(stage.clientWidth - width * scale) / 2}px, ${(stage.clientHeight - height * scale) / 2}px) scale(${scale})`;
  }).observe(stage);
  return stage;
}

/** @param {HarEntry} entry */
function requestView({ request, response, time, _resourceType: kind }) {
  const listed = (/** @type {Header[]} */ headers) => headers.map(({ name, value }) => `${name}: ${value}`).join("\n");
  const outcome = response.status || (response._error ? "failed" : "pending");
  const parts = { Error: response._error, "Request headers": listed(request.headers), "Request body": request.postData?.text, "Response headers": listed(response.headers) };
  return el(
    "details",
    `request ${!response.status || response.status >= 400 ? "failed" : "passed"}`,
    el("summary", "", el("b", "", `${outcome}`), el("span", "", request.method), el("code", { title: request.url }, request.url), el("span", "time", kind), el("span", "time", duration(time))),
    el("dl", "", Object.entries(parts).flatMap(([name, text]) => (text ? [el("dt", "", name), el("dd", "", text)] : []))),
  );
}

/** @type {(steps: Step[], depth?: number) => { step: Step, depth: number }[]} */
const stepsThatRan = (steps, depth = 0) =>
  steps.flatMap((step) => (step.trace === undefined && !step.steps ? [] : [{ step, depth }, ...stepsThatRan(step.steps ?? [], depth + 1)]));

/** @type {(attempt: Attempt, name: string) => HTMLElement} */
// oxlint-disable-next-line no-unused-vars
function traceView(attempt, name) {
  /** @type {Trace} */
  const { steps: moments, screens, har } = JSON.parse(traces[attempt.trace ?? ""]);
  const all = stepsThatRan(attempt.steps);
  const traced = all.map(({ step }) => step).filter((step) => step.trace !== undefined);
  const hasPeople = new Set(moments.flatMap((moment) => moment.browser ?? [])).size > 1;
  const [display, panel] = [el("div", "display"), el("div", "panel")];
  let [chosen, tab] = [traced.find(wentWrong) ?? traced[traced.length - 1], ""];

  /** @type {(moment: Moment | undefined, target: number[] | null) => Child[]} */
  const screenAt = (moment, target) => {
    const shown = screens[moment?.screen ?? -1];
    const enlarge = () => {
      zoom.replaceChildren(screenView(shown, target));
      zoom.showModal();
    };
    return [
      el("code", { className: "address", title: shown?.url ?? "" }, shown?.url),
      shown ? Object.assign(screenView(shown, target), { onclick: enlarge, title: "Enlarge" }) : el("div", "stage", el("p", "empty", moment?.note ?? "No page is open.")),
    ];
  };

  /** @param {Step} step */
  const choose = (step) => {
    chosen = step;
    const position = step.trace ?? 0;
    const moment = moments[position];
    for (const [own, button] of buttons) button.ariaCurrent = `${own === step}`;
    buttons.get(step)?.scrollIntoView({ block: "nearest" });

    const before = moments.slice(0, position).findLast((earlier) => earlier.browser === moment.browser);
    const screen = el("div", "screen", screenAt(moment, null));
    /** @type {[() => Child[], Child[]][]} */
    const times = [[() => screenAt(before, moment.target), ["Before"]], [() => screenAt(moment, null), ["After"]]];
    display.replaceChildren(choices(times, times[1][0], (make) => screen.replaceChildren(...el("div", "", make()).childNodes)), screen);

    const [from, to] = [moments[position - 1]?.endMs ?? -1, position + 1 < moments.length ? moment.endMs : Infinity];
    const requests = har.log.entries.filter((entry) => entry._startMs > from && entry._startMs <= to);
    const lines = (/** @type {string[] | undefined} */ texts) => (texts?.length ? el("pre", "", texts.join("\n")) : el("p", "empty", "Nothing in this step."));
    /** @type {Record<string, [number | undefined, () => HTMLElement]>} */
    const tabs = {
      ...(step.problem && { Problem: [undefined, () => problemView({ .../** @type {Problem} */ (step.problem), snapshot: undefined, console: [], requests: [] }, step)] }),
      Requests: [requests.length, () => (requests.length ? el("div", "", requests.map(requestView)) : lines([]))],
      Console: [moment.console.length, () => lines(moment.console)],
      Snapshot: [undefined, () => lines(screens[moment.screen ?? -1]?.snapshot.split("\n"))],
      Log: [step.log?.length ?? 0, () => lines(step.log)],
    };
    const open = tab in tabs ? tab : Object.keys(tabs)[0];
    const content = el("div", "content", tabs[open][1]());
    /** @type {[string, Child[]][]} */
    const names = Object.entries(tabs).map(([title, [count]]) => [title, [title, !!count && el("span", "count", `${count}`)]]);
    panel.replaceChildren(choices(names, open, (title) => content.replaceChildren(tabs[(tab = title)][1]())), content);
  };

  const buttons = new Map(
    all.map(({ step, depth }) => {
      const person = hasPeople && moments[step.trace ?? -1]?.browser;
      const title = el("span", { className: "name", title: step.title }, person && el("span", "person", person), step.title);
      const button = el("button", { disabled: step.trace === undefined, onclick: () => choose(step) }, mark(step.status), title, el("span", "time", duration(step.durationMs)));
      button.style.paddingLeft = `${10 + 14 * depth}px`;
      return [step, button];
    }),
  );
  const rail = el("div", "rail", [...buttons.values()]);
  rail.onkeydown = (event) => {
    const next = traced[traced.indexOf(chosen) + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? NaN)];
    if (!next) return;
    event.preventDefault();
    choose(next);
    buttons.get(next)?.focus();
  };
  const file = new Blob([JSON.stringify(har)], { type: "application/json" });
  const download = el("a", { href: URL.createObjectURL(file), download: `${name}.har` }, `Save the HAR file (${har.log.entries.length} requests)`);
  if (chosen) requestAnimationFrame(() => choose(chosen));
  return el("div", "trace", el("div", "side", rail, download), display, panel);
}
