import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { stringify } from "yaml";

import { commandLine, connect, timed } from "../agents.mjs";
import { median } from "../measure.mjs";
import { oneTo, write } from "../tools.mjs";

export const about = "single features through a flow, MCP and the step commands, on the default engine, at three sizes";

/** The sections of the page, and the characters typed. */
const SIZES = [20, 200, 2000];

/**
 * Each way of doing a feature checks its own work.
 * @typedef {(tool: string, args?: object) => Promise<string>} Call
 * @typedef {(...args: string[]) => Promise<string>} Run
 * @typedef {{ flow?: object[], mcp?: (call: Call) => Promise<unknown>, cli?: (run: Run) => Promise<unknown> }} Ways The first step of `flow` is timed.
 */

/** @type {(size: number, folder: string) => Record<string, Ways>} */
function features(size, folder) {
  const [last, text, shot] = [`Part ${size}`, "Drain it. ".repeat(size / 10), join(folder, "shot.png")];
  const isPicture = () => assert(statSync(shot).size > 5000);
  return {
    "find a text": {
      flow: [{ assertVisible: last }],
      mcp: async (call) => assert.match(await call("try", { step: `assertVisible: ${last}` }), /^done/),
      cli: (run) => run("wait", `h2:has-text('${last}')`),
    },
    tap: {
      flow: [{ tapOn: "Count" }, { assertVisible: "0 characters" }],
      mcp: async (call) => assert.match(await call("try", { step: "tapOn: Count" }), /^done/),
      cli: (run) => run("click", "button"),
    },
    "read as text": {
      flow: [{ copyText: { css: "main", into: "all" } }, { assertTrue: { contains: ["${all}", last] } }],
      mcp: async (call) => assert.match(await call("browser_read"), /Part 1\n/),
      cli: async (run) => assert((await run("text")).includes(last)),
    },
    "read as Markdown": { mcp: async (call) => assert.match(await call("browser_read", { mode: "markdown" }), /## Part 1\n/) },
    snapshot: {
      mcp: async (call) => assert.match(await call("snapshot"), /heading "Part 1"/),
      cli: async (run) => assert.match(await run("snapshot"), /heading "Part 1"/),
    },
    screenshot: {
      flow: [{ takeScreenshot: "shot" }],
      mcp: (call) => call("take_screenshot", { path: shot }).then(isPicture),
      cli: (run) => run("screenshot", "-o", shot).then(isPicture),
    },
    "type as many characters": {
      flow: [{ inputText: text }, { tapOn: "Count" }, { assertVisible: `${text.length} characters` }],
      mcp: async (call) => assert.match(await call("browser_act", { selector: "#comment", kind: "fill", value: text }), /^done/),
      cli: (run) => run("fill", "#comment", text),
    },
  };
}

/** @type {import("../main.mjs").Measure} */
export async function measure({ airstep, folder, site, scaled }, runs) {
  const { run } = commandLine(airstep, folder, { RUNNER_SESSION: `bench-${process.pid}` });
  const server = await connect([airstep, "mcp"], folder);
  /** @type {Map<string, string[]>} */
  const times = new Map();
  /** @type {(name: string, ms: number) => void} */
  const note = (name, ms) => void times.set(name, [...(times.get(name) ?? []), ms.toFixed(ms < 100 ? 1 : 0)]);
  try {
    for (const size of SIZES.map(scaled)) {
      const url = `${site.url}/manual.html?sections=${size}`;
      await Promise.all([run("navigate", url), server.call("try", { step: `openLink: ${url}` })]);
      for (const [name, { flow, mcp, cli }] of Object.entries(features(size, folder))) {
        if (flow) {
          const prepared = ["launchApp", { tapOn: "Comment" }];
          for (const number of oneTo(runs)) write(join(folder, `flows/${number}.yaml`), stringify({ appId: url, commands: [...prepared, ...flow] }));
          await run("test", "flows", "--workers", "1", "--output", "report.json");
          /** @type {{ flows: { steps: { durationMs: number }[] }[] }} */
          const { flows } = JSON.parse(readFileSync(join(folder, "report.json"), "utf8"));
          note(`${name}: flow`, median(flows.map(({ steps }) => steps[prepared.length].durationMs)));
        }
        if (mcp) note(`${name}: MCP`, await timed(runs, () => mcp(server.call)));
        if (cli) note(`${name}: CLI`, await timed(runs, () => cli(run)));
      }
    }
  } finally {
    await Promise.all([run("close"), server.close()]);
  }
  return [["", ...SIZES.map((size) => `${scaled(size)} sections, ms`)], ...[...times].map(([name, all]) => [name, ...all])];
}
