import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

import { tabulate } from "../agents.mjs";
import { headlessShell, writeFlows } from "../journey.mjs";
import { median, treeMegabytes } from "../measure.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "from starting the studio to its tree and a checked flow in the editor, in a browser that is running";

/** @type {import("../main.mjs").Measure} */
export async function measure({ airstep, folder, site, scaled }, runs) {
  const browser = await chromium.launch({ executablePath: headlessShell() });
  const sizes = [1000, 10_000].map(scaled).map((count) => ({ name: `${count} flows`, count }));
  const env = { ...process.env, XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder };
  return tabulate(["Listening, ms", "Usable, ms", "PSS, MB"], sizes, async ({ count }) => {
    writeFlows(join(folder, `${count}`), site.url, todomvc, count);
    /** @type {number[][]} */
    const rounds = [];
    for (let round = 0; round <= runs; round++) {
      const page = await browser.newPage();
      const start = performance.now();
      const studio = spawn(airstep, ["studio", "--no-open", join(folder, `${count}`)], { env, stdio: ["ignore", "pipe", "inherit"] });
      try {
        const [line] = await once(createInterface({ input: studio.stdout }), "line");
        const listening = performance.now() - start;
        await page.goto(line.split(" ").at(-1), { waitUntil: "commit" });
        const isUsable = (/** @type {string} */ total) =>
          document.querySelector(".total")?.textContent === total && document.querySelector(".editor .badge.good") !== null;
        await page.waitForFunction(isUsable, `${count.toLocaleString("en")} file${count === 1 ? "" : "s"}`);
        if (round > 0) rounds.push([listening, performance.now() - start, treeMegabytes(`${studio.pid}`)]);
      } finally {
        studio.kill();
        await Promise.all([once(studio, "exit"), page.close()]);
      }
    }
    return [0, 1, 2].map((column) => median(rounds.map((figures) => figures[column])));
  }).finally(() => browser.close());
}
