import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { writeFlows } from "../journey.mjs";
import { oneTo, write } from "../tools.mjs";
import { todomvc } from "./todomvc.mjs";

export const about = "import from Playwright, and export to it, 100 and 1,000 tests of 14 steps";

/** @type {import("../main.mjs").Row["contenders"]} */
export const contenders = ({ airstep, folder, site, scaled }) =>
  [100, 1000].map(scaled).flatMap((count) => {
    writeFlows(join(folder, `export-${count}`), site.url, todomvc, count);
    for (const number of oneTo(count)) {
      const lines = todomvc.steps(number).map((step) => `  await ${step.playwright};\n`);
      const spec = `import { expect, test } from "@playwright/test";\ntest("${number}", async ({ page }) => {\n${lines.join("")}});\n`;
      write(join(folder, `import-${count}`, `${number}.spec.ts`), spec);
    }
    const out = join(folder, "out");
    return ["import", "export"].map((verb) => ({
      name: `${verb} ${count}`,
      command: [airstep, verb, "playwright", `${verb}-${count}`, "--out", out],
      reset: () => rmSync(out, { recursive: true, force: true }),
      check: () => assert.equal(readdirSync(out).filter((name) => !name.startsWith("airstep")).length, count),
    }));
  });
