import assert from "node:assert/strict";

import { agentBrowserCommand, commandLine, tabulate } from "../agents.mjs";

export const about = "the step command `url`, whole process";

/** @type {import("../main.mjs").Measure} */
export function measure(bench, runs) {
  const tools = [
    { name: "agent-browser", ...agentBrowserCommand(bench), open: "open", ask: ["get", "url"] },
    ...bench.engines.map((engine) => {
      const env = { RUNNER_ENGINE: engine, RUNNER_SESSION: `bench-${process.pid}` };
      return { name: `airstep, ${engine}`, ...commandLine(bench.airstep, bench.folder, env), open: "navigate", ask: ["url"] };
    }),
  ];
  const url = `${bench.site.url}/orders.html?rows=20`;
  return tabulate(["Median, ms"], tools, async ({ run, time, open, ask }) => {
    try {
      await run(open, url);
      const { median, stdout } = await time(runs * 3, ask);
      assert.equal(stdout, `${url}\n`.repeat(runs * 3));
      return [median];
    } finally {
      await run("close");
    }
  });
}
