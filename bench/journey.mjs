// Writes one list of steps both as airstep flows and as Playwright tests, so that the two do the same work.
import assert from "node:assert/strict";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

import { stringify } from "yaml";

import { NODE_MODULES } from "./site.mjs";
import { onPath, oneTo, write } from "./tools.mjs";

/**
 * @typedef {import("./main.mjs").Bench} Bench
 * @typedef {import("./measure.mjs").Contender} Contender
 * @typedef {string | { css: string }} Target A whole text, or a CSS selector.
 * @typedef {{ flow: object, playwright: string }} Step
 * @typedef {{ page: string, steps: (number: number) => Step[] }} Journey Opening `page` is its first step.
 */

const quote = JSON.stringify;

/** @param {Target} target */
const locator = (target) =>
  typeof target === "string" ? `page.getByText(${quote(target)}, { exact: true })` : `page.locator(${quote(target.css)})`;

/** @type {(target: Target) => Step} */
export const tap = (target) => ({ flow: { tapOn: target }, playwright: `${locator(target)}.click()` });
/** @type {(text: string) => Step} */
export const type = (text) => ({ flow: { inputText: text }, playwright: `page.keyboard.type(${quote(text)})` });
/** @type {(key: string) => Step} */
export const press = (key) => ({ flow: { pressKey: key }, playwright: `page.keyboard.press(${quote(key)})` });
/** @type {(target: Target) => Step} */
export const see = (target) => ({ flow: { assertVisible: target }, playwright: `expect(${locator(target)}).toBeVisible()` });
/** @type {(target: Target) => Step} */
export const miss = (target) => ({ flow: { assertNotVisible: target }, playwright: `expect(${locator(target)}).toBeHidden()` });

/** @type {(folder: string, url: string, journey: Journey, count: number) => void} */
export function writeFlows(folder, url, { page, steps }, count) {
  for (const number of oneTo(count)) {
    const commands = ["launchApp", ...steps(number).map((step) => step.flow)];
    write(join(folder, `${number}.flow.yaml`), stringify({ appId: url + page, commands }, { aliasDuplicateObjects: false }));
  }
}

export function headlessShell() {
  return onPath("chromium-headless-shell") ?? assert.fail("install Debian's chromium-headless-shell");
}

/** @type {(bench: Bench, journey: Journey, count: number) => Contender} */
function playwright({ folder, site }, { page, steps }, count) {
  const tests = oneTo(count).map((number) => {
    const lines = [`page.goto(${quote(site.url + page)})`, ...steps(number).map((step) => step.playwright)];
    return `test("${number}", async ({ page }) => {\n${lines.map((line) => `  await ${line};\n`).join("")}});\n`;
  });
  const config = {
    fullyParallel: true,
    workers: availableParallelism(),
    reporter: "json",
    use: { viewport: { width: 1280, height: 800 }, launchOptions: { executablePath: headlessShell() } },
  };
  write(join(folder, "suite.spec.mjs"), `import { expect, test } from "@playwright/test";\n${tests.join("")}`);
  write(join(folder, "playwright.config.mjs"), `export default ${quote(config)};`);
  symlinkSync(NODE_MODULES, join(folder, "node_modules"));
  return {
    name: "Playwright Test",
    command: [process.execPath, join(NODE_MODULES, "@playwright/test/cli.js"), "test"],
    reset: () => site.hits.clear(),
    check(stdout) {
      assert.equal(JSON.parse(stdout).stats.expected, count, "tests passed");
      assert.equal(site.hits.get(page), count, "pages loaded");
    },
  };
}

/**
 * Runs the flows that `writeFlows` left in `flows/`.
 * @type {(bench: Bench, engine: string, journey: Journey, count: number) => Contender}
 */
export function airstepOn({ airstep, folder, site }, engine, { page, steps }, count) {
  const report = join(folder, "report.json");
  return {
    name: `airstep, ${engine}`,
    command: [airstep, "test", "flows", "--engine", engine, "--output", report],
    env: engine === "chromium" ? { RUNNER_CHROMIUM_PATH: headlessShell() } : undefined,
    reset() {
      site.hits.clear();
      rmSync(report, { force: true });
    },
    check() {
      /** @type {{ flows: { engine: string, steps: { status: string }[] }[] }} */
      const { flows } = JSON.parse(readFileSync(report, "utf8"));
      const done = flows.filter((flow) => flow.engine === engine).flatMap((flow) => flow.steps);
      assert.equal(done.filter((step) => step.status === "passed").length, count * (steps(1).length + 1), "steps passed");
      assert.equal(site.hits.get(page), count, "pages loaded");
    },
  };
}

/**
 * Playwright Test, then airstep on each of `engines` that this run has.
 * @type {(bench: Bench, journey: Journey, count: number, engines?: string[]) => Contender[]}
 */
export function race(bench, journey, count, engines = bench.engines) {
  writeFlows(join(bench.folder, "flows"), bench.site.url, journey, count);
  const own = bench.engines.filter((engine) => engines.includes(engine));
  return [playwright(bench, journey, count), ...own.map((engine) => airstepOn(bench, engine, journey, count))];
}
