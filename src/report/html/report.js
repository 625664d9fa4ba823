/**
 * Shows the report that the page carries. Only the rows in reach and the open flow are in the DOM,
 * and text from pages goes in as text nodes alone.
 *
 * @typedef {{ message: string, expected?: string, actual?: string, candidates: string[], url?: string,
 *   screenshot?: string, snapshot?: string, console: string[], requests: string[],
 *   images?: { expected: string, actual: string, diff: string } }} Problem
 * @typedef {{ title: string, phase: string, status: string, startMs: number, durationMs: number,
 *   location: { path: string, line: number, column: number, source: string },
 *   problem?: Problem, log?: string[], files?: string[], trace?: number, steps?: Step[] }} Step
 * @typedef {{ status: string, engine?: string, device?: { id: string }, durationMs: number, problem?: Problem, steps: Step[],
 *   blocked?: string[], trace?: string, runner?: string, lostRunners?: string[] }} Attempt
 * @typedef {{ name: string, sha256: string }} Checksum
 * @typedef {Attempt & { name: string, path: string, tags?: string[], flaky: boolean, skipped?: boolean,
 *   domOnly?: boolean, analysis?: string, earlierAttempts?: Attempt[], setup?: boolean, seed?: number,
 *   sha256?: string, uses?: Checksum[] }} Flow
 * @typedef {{ airstep: string, passed: boolean, startedAt: string, durationMs: number, flows: Flow[],
 *   shard?: { index: number, total: number }, seed?: number, checksums?: Checksum[] }} Run
 * @typedef {{ flow: Flow, number: number, verdict: string, warned: boolean, reason: string, words: string }} Entry
 * @typedef {Node | string | false | null | undefined} Child
 */

const source = /** @type {HTMLElement} */ (document.getElementById("data"));
/**
 * @type {{ report: Run, domOnlyNote: string, images: string[], imageOfPath: Record<string, number>,
 *   traces: Record<string, string>, assets: Record<string, string> }}
 */
// oxlint-disable-next-line no-unused-vars
const { report, domOnlyNote, images, imageOfPath, traces, assets } = JSON.parse(source.textContent ?? "");

/** From the most to the least in need of a look. */
const VERDICTS = ["failed", "error", "undecided", "flaky", "skipped", "passed"];
/** @type {Record<string, string>} */
const MARKS = { passed: "✓", flaky: "✓", failed: "✕", error: "!", warned: "!", undecided: "?", skipped: "–" };
/** @type {Record<string, string>} */
const PHASES = { before: "Start hook", commands: "Steps", after: "End hook" };
const BATCH = 200;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {...(Child | Child[])} children
 */
function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @param {number} ms */
function duration(ms) {
  if (ms < 999.5) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {string} status */
const mark = (status) => el("span", { className: `mark ${status}`, role: "img", ariaLabel: status }, MARKS[status]);

/** @param {Step} step */
const wentWrong = (step) => ["failed", "error", "undecided"].includes(step.status);

/** @type {(step: Step) => boolean} */
const hasWarning = (step) => step.status === "warned" || !!step.steps?.some(hasWarning);

/** @type {(step: Step | undefined) => string | undefined} */
const reasonOf = (step) => step && (reasonOf(step.steps?.find(wentWrong)) ?? step.problem?.message);

/** @type {Entry[]} */
const entries = report.flows.map((flow, index) => {
  const attempt = flow.flaky ? (flow.earlierAttempts?.[0] ?? flow) : flow;
  const reason = reasonOf(attempt.steps.find(wentWrong)) ?? attempt.problem?.message ?? "";
  const verdict = flow.skipped ? "skipped" : flow.flaky ? "flaky" : flow.status;
  const words = [flow.name, flow.path, reason, ...(flow.tags ?? [])].join(" ").toLowerCase();
  return { flow, number: index + 1, verdict, warned: flow.steps.some(hasWarning), reason, words };
});

/** @type {Record<string, (left: Entry, right: Entry) => number>} */
const ORDERS = {
  "Problems first": (left, right) => VERDICTS.indexOf(left.verdict) - VERDICTS.indexOf(right.verdict),
  "Slowest first": (left, right) => right.flow.durationMs - left.flow.durationMs,
  "Run order": () => 0,
};

/** @type {(entry: Entry, filter: string) => boolean} */
const fits = (entry, filter) => filter === "all" || (filter === "warned" ? entry.warned : entry.verdict === filter);

// One flow

const zoom = el("dialog", { onclick: () => zoom.close(), ariaLabel: "Image at full size" });

/** @type {(path: string, caption: string) => HTMLElement} */
function picture(path, caption) {
  const src = images[imageOfPath[path]];
  const enlarge = () => {
    zoom.replaceChildren(el("img", { src, alt: caption }));
    zoom.showModal();
  };
  const image = src && el("button", { onclick: enlarge, title: "Enlarge" }, el("img", { src, alt: caption }));
  return el("figure", "", image, el("figcaption", "", el("b", "", caption), " ", path));
}

/** @type {(title: string, lines: string[] | undefined) => Child} */
const fold = (title, lines) =>
  !!lines?.length &&
  el("details", "fold", el("summary", "", title, el("span", "count", `${lines.length}`)), el("pre", "", lines.join("\n")));

/** @type {(problem: Problem, step?: Step) => HTMLElement} */
function problemView(problem, step) {
  const facts = Object.entries({
    Expected: problem.expected,
    Actual: problem.actual,
    Nearest: problem.candidates.join("\n") || null,
    Page: problem.url,
  }).flatMap(([name, value]) => (typeof value === "string" ? [el("dt", "", name), el("dd", "", value)] : []));
  const at = step?.location;
  const compared = problem.images;
  return el(
    "div",
    `problem ${step?.status ?? "error"}`,
    el("p", "message", problem.message),
    at &&
      el(
        "div",
        "source",
        el("div", "place", `${at.path}:${at.line}:${at.column}`),
        el("pre", "", el("span", "line", `${at.line}`), at.source),
      ),
    facts.length > 0 && el("dl", "", facts),
    el(
      "div",
      "pictures",
      compared
        ? [picture(compared.expected, "Expected"), picture(compared.actual, "Actual"), picture(compared.diff, "Difference")]
        : problem.screenshot && picture(problem.screenshot, "Screenshot"),
    ),
    fold("Snapshot", problem.snapshot?.trimEnd().split("\n")),
    fold("Console", problem.console),
    fold("Requests", problem.requests),
  );
}

/** @type {(step: Step, label: string, total: number) => HTMLElement} */
function stepView(step, label, total) {
  const span = el("span", `span ${step.status}`);
  span.style.left = `${Math.min(99, (100 * step.startMs) / total)}%`;
  span.style.width = `${(100 * step.durationMs) / total}%`;
  const ran = step.status !== "skipped";
  const cells = [
    el("span", "number", label),
    mark(step.status),
    el("span", { className: "title", title: `${step.location.path}:${step.location.line}` }, step.title),
    el("span", "lane", ran && span),
    el("span", "time", ran && duration(step.durationMs)),
  ];
  if (!(step.problem || step.log || step.files || step.steps)) return el("div", `step ${step.status}`, cells);

  const details = el("details", "", el("summary", `step ${step.status}`, cells));
  // Filled on opening, since a `repeat` may hold thousands of steps.
  const fill = () => {
    if (details.children.length > 1) return;
    const inner = step.steps ?? [];
    const toldInside = inner.some((child) => wentWrong(child) && reasonOf(child) === step.problem?.message);
    details.append(
      el("div", "inner", inner.map((child) => stepView(child, "", total))),
      el(
        "div",
        "more",
        step.problem && !toldInside && problemView(step.problem, step),
        step.log && el("pre", "log", step.log.join("\n")),
        step.files && el("div", "pictures", step.files.map((path) => picture(path, "Saved"))),
      ),
    );
  };
  details.ontoggle = fill;
  details.open = wentWrong(step) || hasWarning(step);
  if (details.open) fill();
  return details;
}

/** @param {Attempt} attempt */
function attemptView(attempt) {
  const sections = Object.entries(PHASES).map(([phase, heading]) => {
    const steps = attempt.steps.filter((step) => step.phase === phase);
    const rows = steps.map((step, index) => stepView(step, `${index + 1}`, attempt.durationMs || 1));
    return rows.length > 0 && el("section", "", el("h3", "", heading), el("div", "steps", rows));
  });
  const culprit = attempt.steps.find(wentWrong);
  // In a long flow the failure lies far below.
  const jump = () => view.querySelector(".steps .problem:not(.warned)")?.scrollIntoView({ block: "center" });
  const lead =
    culprit &&
    el("button", { className: `lead ${culprit.status}`, onclick: jump }, el("b", "", culprit.title), " — ", reasonOf(culprit)?.split("\n")[0], " ↓");
  const view = el("div", "", lead, attempt.problem && problemView(attempt.problem), sections);
  return view;
}

/**
 * Buttons of which one is pressed at a time.
 * @template Value
 * @param {[Value, Child[]][]} options
 * @param {Value} chosen
 * @param {(value: Value) => void} choose
 */
function choices(options, chosen, choose) {
  const buttons = options.map(([value, label]) => {
    const button = el("button", { ariaPressed: `${value === chosen}` }, label);
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = `${other === button}`;
      choose(value);
    };
    return button;
  });
  return el("div", "choices", buttons);
}

/** Which of the two views of a traced flow was last asked for. */
let showsTrace = true;

/** @type {(attempt: Attempt, flow: Flow) => HTMLElement} */
function attemptOrTraceView(attempt, flow) {
  const hasTrace = (attempt.trace ?? "") in traces && attempt.steps.length > 0;
  const make = () => (hasTrace && showsTrace ? traceView(attempt, flow.name) : attemptView(attempt));
  const body = el("div", "", make());
  const choose = (/** @type {boolean} */ choice) => {
    showsTrace = choice;
    body.replaceChildren(make());
  };
  return el(
    "div",
    "attempt",
    attempt.runner && el("p", "facts", `Runner: ${attempt.runner}`),
    attempt.lostRunners && el("p", "note", `Delivered again after its runner was lost: ${attempt.lostRunners.join(", ")}`),
    attempt.blocked && el("p", "note", `Blocked by allowedHosts: ${attempt.blocked.join(", ")}`),
    hasTrace && choices([[true, ["Trace"]], [false, ["Timeline"]]], showsTrace, choose),
    !hasTrace && attempt.trace && el("p", "facts", `Its trace is not in this file: ${attempt.trace}`),
    body,
  );
}

/** @param {Entry} entry */
function flowView({ flow, verdict }) {
  const attempts = [...(flow.earlierAttempts ?? []), flow];
  const shown = flow.flaky ? attempts[0] : flow;
  const body = el("div", "", attemptOrTraceView(shown, flow));
  const seed = flow.seed !== undefined && `seed ${flow.seed}`;
  const facts = [flow.setup && "setup", duration(flow.durationMs), flow.engine, flow.device?.id, seed, ...(flow.tags ?? []).map((tag) => `#${tag}`)];
  const own = flow.sha256 ? [{ name: flow.path, sha256: flow.sha256 }] : [];
  const checksums = [...own, ...(flow.uses ?? []), ...(report.checksums ?? [])];
  return el(
    "article",
    "",
    el("a", { className: "back", href: "#" }, "← All flows"),
    el("h2", "", flow.name, el("span", `badge ${verdict}`, verdict)),
    el("p", "facts", el("code", "", flow.path), facts.map((fact) => fact && el("span", "", fact))),
    flow.analysis && el("p", "note", el("b", "", "The model’s analysis: "), flow.analysis),
    attempts.length > 1 &&
      choices(
        attempts.map((attempt, index) => [attempt, [mark(attempt.status), `Attempt ${index + 1}`]]),
        shown,
        (attempt) => body.replaceChildren(attemptOrTraceView(attempt, flow)),
      ),
    body,
    fold("SHA-256 checksums", checksums.map(({ name, sha256 }) => `${sha256}  ${name}`)),
  );
}

// The list

let filter = "all";
/** @type {Entry[]} */
let listed = [];
/** @type {Entry | undefined} */
let current;

const search = el("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
const order = el("select", { ariaLabel: "Order" }, Object.keys(ORDERS).map((name) => el("option", "", name)));
const rows = el("div", "");
const listEnd = el("p", "empty");
const list = el("div", "list", rows, listEnd);
const detail = el("main", "");

/** @param {Entry} entry */
function rowView(entry) {
  const { flow, number, verdict, reason } = entry;
  return el(
    "a",
    { className: "row", href: `#${number}`, ariaCurrent: `${entry === current}` },
    mark(verdict),
    el("span", "name", flow.name),
    el("span", "time", duration(flow.durationMs)),
    el("span", "hint", reason || flow.path),
  );
}

function extendList() {
  const count = rows.childElementCount;
  rows.append(...listed.slice(count, count + BATCH).map(rowView));
}

function refreshList() {
  const words = search.value.toLowerCase().split(/\s+/);
  listed = entries.filter((entry) => fits(entry, filter) && words.every((word) => entry.words.includes(word)));
  listed.sort(ORDERS[order.value]);
  listEnd.textContent = listed.length ? "" : "No flow matches.";
  rows.replaceChildren();
  list.scrollTop = 0;
  extendList();
}

function openFromAddress() {
  const named = entries[Number(location.hash.slice(1)) - 1];
  document.body.classList.toggle("reading", !!named);
  current = named ?? current ?? listed[0];
  detail.replaceChildren(current ? flowView(current) : "");
  detail.scrollTop = 0;
  rows.querySelector("[aria-current=true]")?.setAttribute("aria-current", "false");
  const row = rows.querySelector(`[href="#${current?.number}"]`);
  row?.setAttribute("aria-current", "true");
  row?.scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.target === search || event.target === order || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
  }
  const move = { j: 1, k: -1 }[event.key];
  const next = move && listed[listed.indexOf(/** @type {Entry} */ (current)) + move];
  if (next) location.replace(`#${next.number}`);
}

function headerView() {
  const counts = new Map(
    ["all", ...VERDICTS, "warned"].map((name) => [name, entries.filter((entry) => fits(entry, name)).length]),
  );
  const total = entries.length.toLocaleString();
  const flows = entries.length === 1 ? "flow" : "flows";
  const unpassed = entries.filter((entry) => entry.flow.status !== "passed").length.toLocaleString();
  const engines = [...new Set(report.flows.flatMap((flow) => flow.device?.id ?? flow.engine ?? []))];
  const facts = [
    new Date(report.startedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    duration(report.durationMs),
    engines.length ? `on ${engines.join(" and ")}` : "no browser",
    report.shard && `shard ${report.shard.index}/${report.shard.total}`,
    report.seed !== undefined && `seed ${report.seed}`,
    `airstep ${report.airstep}`,
  ];
  const shares = VERDICTS.filter((verdict) => counts.get(verdict)).map((verdict) => {
    const share = el("span", verdict);
    share.style.flexGrow = `${counts.get(verdict)}`;
    return share;
  });
  /** @type {[string, Child[]][]} */
  const filters = [...counts]
    .filter(([, count]) => count > 0)
    .map(([name, count]) => [name, [name !== "all" && mark(name), name, el("span", "count", count.toLocaleString())]]);
  return el(
    "header",
    "",
    el(
      "div",
      "",
      el("h1", "", report.passed ? `${total} ${flows} passed` : `${unpassed} of ${total} ${flows} did not pass`),
      el("p", "facts", facts.map((fact) => fact && el("span", "", fact))),
    ),
    choices(filters, filter, (name) => {
      filter = name;
      refreshList();
      current = undefined;
      history.replaceState(null, "", "#");
      openFromAddress();
    }),
    report.flows.some((flow) => flow.domOnly) && el("p", "note", domOnlyNote),
    el("div", "shares", shares),
  );
}

document.body.replaceChildren(headerView(), el("nav", "", el("div", "tools", search, order), list), detail, zoom);
search.oninput = order.onchange = refreshList;
new IntersectionObserver(([end]) => end.isIntersecting && extendList(), { root: list, rootMargin: "600px" }).observe(listEnd);
addEventListener("hashchange", openFromAddress);
addEventListener("keydown", onKey);
refreshList();
openFromAddress();
