import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

import { airstepOn, writeFlows } from "../journey.mjs";
import { compare } from "../measure.mjs";
import { write } from "../tools.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "the TodoMVC suite plain, with settings that no request meets, and under --trace; AIRSTEP_BEFORE adds another binary";

/** @type {import("../main.mjs").Measure} */
export async function measure(bench, runs) {
  const { folder, site } = bench;
  const count = bench.scaled(100);
  writeFlows(join(folder, "flows"), site.url, todomvc, count);
  write(join(folder, "unused.yaml"), `allowedHosts: ["${site.url}"]\norigins: { "https://other.test": { headers: { x-tenant: north } } }`);
  const before = process.env.AIRSTEP_BEFORE;
  const lines = [["Engine", "Run", "Median, s", "Times the plain run"]];
  for (const engine of bench.engines) {
    const plain = airstepOn(bench, engine, todomvc, count);
    const traced = {
      ...plain,
      name: "--trace",
      command: [...plain.command, "--trace"],
      reset() {
        plain.reset?.();
        rmSync(join(folder, "airstep-output"), { recursive: true, force: true });
      },
      check() {
        plain.check("");
        for (const flow of JSON.parse(readFileSync(join(folder, "report.json"), "utf8")).flows) {
          /** @type {{ steps: { screen: number | null }[] }} */
          const { steps } = JSON.parse(readFileSync(join(folder, flow.trace), "utf8"));
          assert.equal(steps.filter((step) => step.screen !== null).length, flow.steps.length, "steps with a screen");
        }
      },
    };
    const contenders = [
      { ...plain, name: "plain" },
      { ...plain, name: "allowedHosts and origins", command: [...plain.command, "--config", "unused.yaml"] },
      traced,
      ...(before ? [{ ...airstepOn({ ...bench, airstep: before }, engine, todomvc, count), name: "AIRSTEP_BEFORE" }] : []),
    ];
    const outcomes = await compare(contenders, folder, runs);
    for (const { name, median, failure } of outcomes) {
      assert(!failure, `${name} on ${engine} did not do its work: ${failure}`);
      lines.push([engine, name, median.toFixed(2), (median / outcomes[0].median).toFixed(2)]);
    }
  }
  return lines;
}
