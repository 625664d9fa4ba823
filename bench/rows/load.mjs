import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

import { median } from "../measure.mjs";
import { onPath, oneTo, write } from "../tools.mjs";

export const about = "requests a second on 32 connections for 3 s, as the server counts them (airstep checks each status)";

const USERS = "32";

/** @type {import("../main.mjs").Measure} */
export async function measure({ airstep, folder, site, scaled }, runs) {
  assert.ok(onPath("wrk"), "install wrk");
  const [url, seconds] = [`${site.url}/api/parcel?id=7`, scaled(3)];
  write(join(folder, "parcel.yaml"), `device: none\ncommands:\n  - request: { url: "${url}", assert: { status: 200 } }\n`);
  const contenders = [
    { name: "wrk", command: ["wrk", "--threads", "1", "--connections", USERS, "--duration", `${seconds}s`, url] },
    { name: "airstep load", command: [airstep, "load", "parcel.yaml", "--users", USERS, "--duration", `${seconds}s`] },
  ].map((contender) => ({ ...contender, rates: /** @type {number[]} */ ([]) }));
  // The first turn warms the server up.
  for (const turn of oneTo(runs + 1)) {
    for (const { command: [program, ...args], rates } of contenders) {
      site.hits.clear();
      await promisify(execFile)(program, args, { cwd: folder });
      if (turn > 1) rates.push((site.hits.get("/api/parcel") ?? 0) / seconds);
    }
  }
  const lines = contenders.map(({ name, rates }) => [
    name,
    median(rates).toFixed(0),
    `${Math.min(...rates).toFixed(0)} to ${Math.max(...rates).toFixed(0)}`,
    `${(median(rates) / median(contenders[0].rates)).toFixed(2)}x`,
  ]);
  return [["", "Median, requests/s", "Range", "Rate against wrk"], ...lines];
}
