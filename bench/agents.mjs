// The browser tools of agents, each behind one interface, and the ways in which rows compare them.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { headlessShell } from "./journey.mjs";
import { median } from "./measure.mjs";
import { NODE_MODULES } from "./site.mjs";

/** @typedef {import("./main.mjs").Bench} Bench */

/**
 * A tool that has started. `said` gathers every call and reply, which is what a model would read and write.
 * @typedef {object} Agent
 * @property {string[]} said
 * @property {(url: string) => Promise<string>} open
 * @property {() => Promise<string>} snapshot
 * @property {(ref: string) => Promise<string>} click
 * @property {(fields: [ref: string, text: string][]) => Promise<unknown>} fill
 * @property {() => Promise<string>} note The text of `#note`.
 * @property {() => Promise<unknown>} close
 * @property {Awaited<ReturnType<typeof connect>>} [server]
 */

/** @typedef {{ name: string, start: () => Promise<Agent> }} Tool */

/** A plain MCP client over stdio. @type {(command: string[], folder: string, env?: object) => Promise<any>} */
export async function connect([program, ...args], folder, env) {
  const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (/** @type {object} */ message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  /** @type {(method: string, params: object) => Promise<any>} */
  const request = async (method, params) => {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.id === id) return message.result ?? assert.fail(message.error.message);
    }
  };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } });
  send({ method: "notifications/initialized" });
  /** @type {string[]} */
  const said = [];
  /** @type {(name: string, args?: object) => Promise<string>} */
  const call = async (name, args = {}) => {
    const { content, isError } = await request("tools/call", { name, arguments: args });
    assert(!isError, content[0].text);
    said.push(`${name} ${JSON.stringify(args)}`, content[0].text);
    return content[0].text;
  };
  return { pid: `${child.pid}`, said, request, call, close: () => (child.stdin.end(), once(child, "exit")) };
}

/** @type {(bench: Bench) => Tool[]} */
export const airstepMcp = ({ airstep, engines, folder }) =>
  engines.map((engine) => ({
    name: `airstep, ${engine}`,
    async start() {
      const env = engine === "chromium" ? { RUNNER_CHROMIUM_PATH: headlessShell() } : {};
      const server = await connect([airstep, "mcp", "--engine", engine], folder, env);
      const { call } = server;
      return {
        ...server,
        server,
        open: (url) => call("browser_open", { url }),
        snapshot: () => call("browser_snapshot"),
        click: (ref) => call("browser_act", { ref: Number(ref) }),
        async fill(fields) {
          for (const [ref, value] of fields) await call("browser_act", { ref: Number(ref), kind: "fill", value });
        },
        note: () => call("browser_read", { selector: "#note" }),
      };
    },
  }));

/** @type {(bench: Bench) => Tool} */
export const playwrightMcp = ({ folder }) => ({
  name: "Playwright MCP",
  async start() {
    const flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", headlessShell()];
    const server = await connect([process.execPath, join(NODE_MODULES, "@playwright/mcp/cli.js"), ...flags], folder);
    const { call } = server;
    return {
      ...server,
      server,
      open: (url) => call("browser_navigate", { url }),
      snapshot: () => call("browser_snapshot"),
      click: (ref) => call("browser_click", { target: `e${ref}` }),
      fill: (fields) =>
        call("browser_fill_form", { fields: fields.map(([ref, value]) => ({ name: "field", type: "textbox", target: `e${ref}`, value })) }),
      note: () => call("browser_snapshot", { target: "#note" }),
    };
  },
});

/** Only opens and reads. @type {(bench: Bench) => Tool[]} */
export function lightpandaMcp({ airstep, engines, folder }) {
  /** @type {{ name: string, path: string | null }[]} */
  const status = JSON.parse(execFileSync(airstep, ["engines", "status", "--json"], { encoding: "utf8" }));
  const program = engines.includes("light") && status.find(({ name }) => name === "light")?.path;
  const start = async () => {
    const server = await connect([`${program}`, "mcp"], folder, { LIGHTPANDA_DISABLE_TELEMETRY: "true" });
    return { ...server, server, open: (/** @type {string} */ url) => server.call("goto", { url }), snapshot: () => server.call("tree") };
  };
  return program ? [{ name: "lightpanda mcp", start }] : [];
}

/** A tool whose every call is a process. @param {string} program @param {string} folder @param {object} env */
export function commandLine(program, folder, env) {
  /** @type {string[]} */
  const said = [];
  const options = { cwd: folder, env: { ...process.env, ...env }, maxBuffer: Infinity };
  const run = async (/** @type {string[]} */ ...args) => {
    const { stdout } = await promisify(execFile)(program, args, options);
    said.push(args.join(" "), stdout);
    return stdout;
  };
  /**
   * The median milliseconds of a call, and what the calls printed. Node itself takes 5 ms to start a process.
   * @param {number} runs @param {string[]} args
   */
  const time = async (runs, args) => {
    const [results, command] = [join(folder, "times.json"), [program, ...args].map((word) => JSON.stringify(word)).join(" ")];
    const flags = ["--shell=none", "--style=none", "--output=inherit", `--runs=${runs}`, `--export-json=${results}`];
    const { stdout } = await promisify(execFile)("hyperfine", [...flags, command], options);
    return { median: JSON.parse(readFileSync(results, "utf8")).results[0].median * 1000, stdout };
  };
  return { said, run, time };
}

/** Its native program, without the Node wrapper's start-up. @param {Bench} bench */
export const agentBrowserCommand = ({ folder }) =>
  commandLine(join(NODE_MODULES, `agent-browser/bin/agent-browser-linux-${process.arch}`), folder, {
    AGENT_BROWSER_SESSION: `bench-${process.pid}`,
    AGENT_BROWSER_EXECUTABLE_PATH: headlessShell(),
    AGENT_BROWSER_ARGS: "--no-sandbox",
  });

/** @type {(bench: Bench) => Tool} */
export const agentBrowser = (bench) => ({
  name: "agent-browser",
  async start() {
    const { said, run } = agentBrowserCommand(bench);
    return {
      said,
      open: (url) => run("open", url),
      snapshot: () => run("snapshot"),
      click: (ref) => run("click", `@e${ref}`),
      async fill(fields) {
        for (const [ref, text] of fields) await run("fill", `@e${ref}`, text);
      },
      note: () => run("get", "text", "#note"),
      close: () => run("close"),
    };
  },
});

/** The ref of the first control of that name after `after`, in any tool's notation. @type {(snapshot: string, name: string, after?: string) => string} */
export function refOf(snapshot, name, after = "") {
  const control = `(?:button|textbox) "${name}"`;
  const pattern = RegExp(`${control}[^\\n]*?ref=e(\\d+)|ref=(\\d+) ${control}|\\| e(\\d+) ${name}`);
  return pattern.exec(snapshot.slice(snapshot.indexOf(after)))?.slice(1).find(Boolean) ?? assert.fail(`no ${name} in ${snapshot}`);
}

/** @template T @param {Tool} tool @param {(agent: Agent) => Promise<T>} work */
export async function using(tool, work) {
  const agent = await tool.start();
  try {
    return await work(agent);
  } finally {
    await agent.close();
  }
}

/** The median milliseconds of `runs` rounds, after one that warms up. @type {(runs: number, work: () => Promise<unknown>) => Promise<number>} */
export async function timed(runs, work) {
  const times = [];
  for (let round = 0; round <= runs; round++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times.slice(1));
}

/**
 * A table of figures, each with how many times smaller it is than the first tool's. A tool that fails fails the run.
 * @template {{ name: string }} T
 * @param {string[]} columns @param {T[]} tools @param {(tool: T) => Promise<(number | undefined)[]>} measure
 */
export async function tabulate(columns, tools, measure) {
  const cells = [["", ...columns]];
  /** @type {(number | undefined)[] | undefined} */
  let first;
  for (const tool of tools) {
    try {
      const figures = await measure(tool);
      const ratio = (/** @type {number} */ figure, /** @type {number} */ at) => (first?.[at] ? ` (${(first[at] / figure).toFixed(2)}x)` : "");
      const written = (/** @type {number} */ figure) => figure.toFixed(figure < 100 && !Number.isInteger(figure) ? 1 : 0);
      cells.push([tool.name, ...figures.map((figure, at) => (figure === undefined ? "" : written(figure) + ratio(figure, at)))]);
      first ??= figures;
    } catch (error) {
      console.error(`${tool.name} did not do its work: ${String(error).slice(0, 1000)}`);
      process.exitCode = 1;
      cells.push([tool.name, ...columns.map(() => "FAILED")]);
      first ??= [];
    }
  }
  return cells;
}
