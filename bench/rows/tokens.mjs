import assert from "node:assert/strict";

import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

import { agentBrowser, airstepMcp, playwrightMcp, refOf, tabulate, using } from "../agents.mjs";

export const about = "o200k tokens of the tool list, of a 200-row snapshot, and of every call and reply of a task";

/** @typedef {(agent: import("../agents.mjs").Agent) => Promise<void>} Task */

/** Signs in and renames the customer of one of 20 orders, with a snapshot whenever it needs new refs. @type {Task} */
async function byRefs({ snapshot, fill, click }) {
  const form = await snapshot();
  await fill([[refOf(form, "Email"), "ada@example.com"], [refOf(form, "Password"), "lovelace-1815"]]);
  await click(refOf(form, "Sign in"));
  await click(refOf(await snapshot(), "Edit", "A-1007"));
  const editor = await snapshot();
  await fill([[refOf(editor, "Customer"), "Grace"]]);
  await click(refOf(editor, "Save"));
}

/** The same, by the loop that airstep recommends. Each name comes from an earlier reply, or from the task. @type {Task} */
async function byTry({ server: { call } }) {
  const tryAll = async (/** @type {string[]} */ ...steps) => {
    for (const step of steps) await call("try", { step });
  };
  await call("snapshot", { detail: "regions" });
  await tryAll("tapOn: Email", "inputText: ada@example.com", "tapOn: Password", "inputText: lovelace-1815", "pressKey: Enter");
  await call("try", { step: "tapOn: Edit", ref: `e${refOf(await call("snapshot"), "Edit", "A-1007")}` });
  await call("snapshot", { detail: "regions" });
  await tryAll("tapOn: { role: textbox, name: Customer }", "eraseText", "inputText: Grace", "tapOn: Save");
}

/** @type {import("../main.mjs").Measure} */
export function measure(bench) {
  const ours = airstepMcp(bench).slice(0, 1);
  const tools = [
    ...[playwrightMcp(bench), agentBrowser(bench), ...ours].map((tool) => ({ ...tool, task: byRefs })),
    ...ours.map((tool) => ({ ...tool, name: `${tool.name}, with try`, task: byTry })),
  ];
  return tabulate(["Tool list", "200 rows", "Sign in and edit"], tools, async (tool) => {
    const [list, table] = await using(tool, async ({ server, open, snapshot }) => {
      await open(`${bench.site.url}/orders.html?rows=200`);
      const whole = await snapshot();
      assert.match(whole, /A-1200[^]*\$600\.50[^]*Delete/);
      return [server && countTokens(JSON.stringify(await server.request("tools/list", {}))), countTokens(whole)];
    });
    const task = await using(tool, async (agent) => {
      await agent.open(`${bench.site.url}/orders.html?rows=20&login`);
      await tool.task(agent);
      const spent = countTokens(agent.said.join("\n"));
      assert.match(await agent.note(), /Saved Grace/);
      return spent;
    });
    return [list, table, task];
  });
}
