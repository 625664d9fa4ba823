import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";

import { compare } from "../measure.mjs";
import { onPath, oneTo, write } from "../tools.mjs";

export const about = "300 flows of one request each, one at a time, locally and through a nats-server and a runner";

/** @type {(output: import("node:stream").Readable, pattern: RegExp) => Promise<RegExpExecArray>} */
async function printed(output, pattern) {
  let text = "";
  for await (const [chunk] of on(output, "data", { signal: AbortSignal.timeout(20_000) })) {
    const found = pattern.exec((text += chunk));
    if (found) return found;
  }
  throw new Error(`it never printed ${pattern}`);
}

/** @type {import("../main.mjs").Measure} */
export async function measure({ airstep, folder, site, scaled }, runs) {
  const ids = oneTo(scaled(300));
  for (const id of ids) {
    write(join(folder, `flows/${id}.yaml`), `device: none\ncommands:\n  - request: { url: "${site.url}/api/parcel?id=${id}", assert: { status: 200 } }\n`);
  }
  const flags = ["--jetstream", "--addr", "127.0.0.1", "--port", "-1", "--auth", "bench", "--store_dir", folder];
  const broker = spawn(onPath("nats-server") ?? "/usr/sbin/nats-server", flags);
  /** @type {import("node:child_process").ChildProcess[]} */
  const started = [broker];
  try {
    await once(broker, "spawn");
    const [, address] = await printed(broker.stderr, /client connections on (\S+)\n/);
    const env = { COORDINATOR_URL: `nats://${address}`, API_TOKEN: "bench" };
    const runner = spawn(airstep, ["runner", "--workers", "1"], { env: { ...process.env, ...env } });
    started.push(runner);
    await printed(runner.stdout, /has joined/);

    const contenders = [[], ["--grid"]].map((more) => ({
      name: ["airstep test", ...more].join(" "),
      command: [airstep, "test", "flows", "--workers", "1", ...more],
      env,
      reset: () => site.hits.clear(),
      check: () => assert.equal(site.hits.get("/api/parcel"), ids.length, "requests served"),
    }));
    const outcomes = await compare(contenders, folder, runs);
    for (const { name, failure } of outcomes) assert.equal(failure, undefined, name);
    const added = (/** @type {number} */ median) => (((median - outcomes[0].median) * 1000) / ids.length).toFixed(2);
    return [["", "Median, s", "Added to a flow, ms"], ...outcomes.map(({ name, median }) => [name, median.toFixed(3), added(median)])];
  } finally {
    for (const child of started) child.kill("SIGKILL");
  }
}
