// Runs the chosen rows of rows/ and prints a Markdown table for each.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { compare } from "./measure.mjs";
import { serve } from "./site.mjs";

/**
 * What a row is given.
 * @typedef {object} Bench
 * @property {string} airstep The binary.
 * @property {string[]} engines Those that were asked for and are on this host.
 * @property {string} folder An empty folder for this row.
 * @property {import("./site.mjs").Site} site
 * @property {(usual: number) => number} scaled A size, under `--scale`.
 */

/**
 * A file in rows/. The first contender is the one that the others are compared with.
 * @typedef {{ about: string, contenders: (bench: Bench) => import("./measure.mjs").Contender[] }} Row
 */

/**
 * A row that times no whole processes exports this as `measure` instead. It gives the cells of its table.
 * @typedef {(bench: Bench, runs: number) => Promise<string[][]>} Measure
 */

const { values: options, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "5" },
    scale: { type: "string", default: "1" },
    engines: { type: "string", default: "servo,light,chromium" },
    json: { type: "string" },
    help: { type: "boolean" },
  },
});

/** @type {Map<string, Row | { about: string, measure: Measure }>} */
const rows = new Map();
for (const file of readdirSync(join(import.meta.dirname, "rows"))) {
  rows.set(file.replace(".mjs", ""), await import(`./rows/${file}`));
}

const [runs, scale] = [Number(options.runs), Number(options.scale)];
if (options.help || !process.env.AIRSTEP || !(runs >= 1 && scale > 0) || chosen.some((name) => !rows.has(name))) {
  console.log(`Usage: scripts/bench.sh [ROW…] [OPTION…]

  --runs N        timed runs of each contender, after one that warms up and measures memory [5]
  --scale X       multiplies the size of every row [1]
  --engines LIST  [servo,light,chromium]
  --json FILE     also writes every timing to a file

Rows:
${[...rows].map(([name, row]) => `  ${name.padEnd(16)}${row.about}`).join("\n")}`);
  process.exit(options.help ? 0 : 2);
}

const airstep = resolve(process.env.AIRSTEP);
/** @type {{ name: string, available: boolean }[]} */
const status = JSON.parse(execFileSync(airstep, ["engines", "status", "--json"], { encoding: "utf8" }));
const engines = options.engines.split(",").filter((name) => {
  const available = status.some((engine) => engine.name === name && engine.available);
  if (!available) console.log(`SKIPPED: ${name}: this engine is not available`);
  return available;
});

/** @param {import("./measure.mjs").Outcome[]} outcomes */
function table(outcomes) {
  const [{ name: reference, median: referenceTime }] = outcomes;
  const seconds = (/** @type {number} */ time) => time.toFixed(time < 10 ? 3 : 1);
  const lines = outcomes.map(({ name, median, seconds: all, peakMegabytes, failure }) => {
    if (failure) return [name, "FAILED", "", "", ""];
    const range = `${seconds(Math.min(...all))} to ${seconds(Math.max(...all))}`;
    const ratio = referenceTime ? `${(referenceTime / median).toFixed(2)}x` : "";
    return [name, seconds(median), range, peakMegabytes ? peakMegabytes.toFixed(0) : "", ratio];
  });
  return markdown([["", "Median, s", "Range, s", "Peak PSS, MB", `Speed against ${reference}`], ...lines]);
}

/** @param {string[][]} cells */
function markdown(cells) {
  const widths = cells[0].map((_, column) => Math.max(...cells.map((line) => line[column].length)));
  const [head, ...body] = cells.map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
  return [head, `|${widths.map((width) => "-".repeat(width + 2)).join("|")}|`, ...body].join("\n");
}

const machine = `${availableParallelism()} cores of ${cpus()[0].model}`;
console.log(`${machine}; timed runs: ${runs}; scale: ${scale}`);
const scratch = mkdtempSync(join(tmpdir(), "airstep-bench-"));
const site = await serve();
/** @type {Record<string, import("./measure.mjs").Outcome[]>} */
const results = {};
/** @type {Record<string, string[][]>} */
const tables = {};
try {
  for (const [name, row] of rows) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    const folder = join(scratch, name);
    mkdirSync(folder);
    const scaled = (/** @type {number} */ usual) => Math.max(1, Math.round(usual * scale));
    const bench = { airstep, engines, folder, site, scaled };
    console.log(`\n## ${name}: ${row.about}\n`);
    if ("measure" in row) {
      tables[name] = await row.measure(bench, runs);
      console.log(tables[name].length > 1 ? markdown(tables[name]) : "SKIPPED: it has no engine to run on");
      continue;
    }
    const contenders = row.contenders(bench);
    results[name] = await compare(contenders, folder, runs);
    console.log(contenders.length > 0 ? table(results[name]) : "SKIPPED: it has no engine to run on");
    for (const { name: contender, failure } of results[name].filter((outcome) => outcome.failure)) {
      console.error(`\n${contender} did not do its work: ${failure}`);
      process.exitCode = 1;
    }
  }
} finally {
  site.close();
  rmSync(scratch, { recursive: true });
}
if (options.json) writeFileSync(options.json, JSON.stringify({ machine, runs, scale, results, tables }, null, 2));
