import assert from "node:assert/strict";

import { airstepMcp, playwrightMcp, tabulate, timed, using } from "../agents.mjs";

export const about = "a snapshot of a table; airstep reads all of it and answers with the first page";

/** @type {import("../main.mjs").Measure} */
export function measure(bench, runs) {
  const sizes = [200, 2000, 20000].map(bench.scaled);
  return tabulate(sizes.map((rows) => `${rows} rows, ms`), [playwrightMcp(bench), ...airstepMcp(bench)], async (tool) => {
    const times = [];
    for (const rows of sizes) {
      const time = using(tool, async (agent) => {
        await agent.open(`${bench.site.url}/orders.html?rows=${rows}`);
        return timed(rows > 2000 ? 1 : runs, async () => assert.match(await agent.snapshot(), RegExp(`: ${rows} rows|A-${1000 + rows}`)));
      });
      // Playwright gives up on the largest table after 30 s, which leaves its cell empty.
      times.push(await time.catch((error) => (rows === sizes.at(-1) && /Timeout 30000ms/.test(error.message) ? undefined : Promise.reject(error))));
    }
    return times;
  });
}
