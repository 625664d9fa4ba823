// Stands in for an agent program: takes its options, finds the MCP server where it would, and prints its stream.
// A prompt with WRITE makes it call write_flow, HOLD makes it wait for a second message, and FAIL makes it fail.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

import { connect } from "./mcp.mjs";

const [program, ...args] = process.argv.slice(2);
const print = (...events) => events.forEach((event) => console.log(JSON.stringify(event)));
const expand = (json) => JSON.parse(json.replace(/\$\{(\w+)\}|\{env:(\w+)\}/g, (_, one, other) => process.env[one ?? other]));

/** Like the real program, it refuses an option that it does not know. */
function options(flags, valued) {
  const known = [...flags.map((name) => [name, { type: "boolean" }]), ...valued.map((name) => [name, { type: "string", multiple: true }])];
  const { values, positionals } = parseArgs({ args, options: Object.fromEntries(known), allowPositionals: true });
  return { ...values, positionals };
}

const PROGRAMS = {
  async claude() {
    const given = options(["print", "verbose", "include-partial-messages", "strict-mcp-config"], ["input-format", "output-format", "tools", "permission-mode", "mcp-config", "allowedTools", "effort", "resume", "model"]);
    const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
    const next = async () => JSON.parse((await lines.next()).value).message.content;
    const content = await next();
    const stream = (event) => print({ type: "stream_event", event, session_id: "s1" });
    print({ type: "system", subtype: "init", session_id: "s1" });
    return {
      server: Object.values(expand(given["mcp-config"][0]).mcpServers)[0],
      session: given.resume?.[0],
      prompt: content.map((block) => block.text ?? "").join("\n"),
      images: content.filter((block) => block.type === "image").length,
      more: async () => (await next())[0].text,
      say(words) {
        for (const piece of words.match(/.{1,4}/gs)) stream({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text: piece } });
        print({ type: "assistant", message: { role: "assistant", content: [{ type: "text", text: words }] } });
        stream({ type: "content_block_stop", index: 0 });
      },
      end: () => print({ type: "result", subtype: "success", is_error: false, result: "", usage: { input_tokens: 30, cache_creation_input_tokens: 10, cache_read_input_tokens: 60, output_tokens: 7 } }),
      fail: (result) => print({ type: "result", subtype: "success", is_error: true, result, usage: {} }),
    };
  },

  async codex() {
    const given = options(["json", "skip-git-repo-check"], ["sandbox", "config", "disable", "model", "image"]);
    const [, url, variable] = given.config.join().match(/url="(.*?)",bearer_token_env_var="(\w+)"/);
    const session = given.positionals[1] === "resume" ? given.positionals[2] : undefined;
    // It counts from the start of the thread.
    const turns = session ? 2 : 1;
    print({ type: "thread.started", thread_id: "s1" }, { type: "turn.started" }, { type: "error", message: "Reconnecting... 1/5" });
    return {
      server: { url, headers: { Authorization: `Bearer ${process.env[variable]}` } },
      session,
      prompt: await text(process.stdin),
      images: given.image?.filter(existsSync).length,
      say: (words) => print({ type: "item.completed", item: { id: "item_0", type: "agent_message", text: words } }),
      end: () => print({ type: "turn.completed", usage: { input_tokens: 100 * turns, cached_input_tokens: 60 * turns, output_tokens: 7 * turns } }),
      fail: (message) => print({ type: "turn.failed", error: { message } }),
    };
  },

  async gemini() {
    const given = options(["skip-trust"], ["output-format", "policy", "allowed-mcp-server-names", "resume", "model"]);
    const { httpUrl, headers } = expand(readFileSync(".gemini/settings.json", "utf8")).mcpServers[given["allowed-mcp-server-names"][0]];
    const prompt = await text(process.stdin);
    assert.equal(process.env.GEMINI_API_KEY, "made-up-key-77");
    print({ type: "init", session_id: "s1", model: "auto" }, { type: "message", role: "user", content: prompt });
    return {
      server: { url: httpUrl, headers },
      session: given.resume?.[0],
      prompt,
      images: prompt.match(/(?<=read_file: ).*/g)?.filter(existsSync).length,
      say: (words) => print(...words.match(/.{1,4}/gs).map((content) => ({ type: "message", role: "assistant", content, delta: true }))),
      end: () => print({ type: "result", status: "success", stats: { total_tokens: 107, input_tokens: 100, output_tokens: 7, cached: 60, input: 40 } }),
      fail: (message) => print({ type: "result", status: "error", error: { type: "Error", message }, stats: {} }),
    };
  },

  async opencode() {
    const given = options([], ["format", "title", "session", "model", "file"]);
    const event = (type, part) => print({ type, sessionID: "s1", part });
    event("step_start", { type: "step-start" });
    return {
      server: expand(readFileSync("opencode.json", "utf8")).mcp["airstep-studio"],
      session: given.session?.[0],
      prompt: await text(process.stdin),
      images: given.file?.filter(existsSync).length,
      say: (words) => event("text", { type: "text", text: words }),
      end: () => event("step_finish", { type: "step-finish", reason: "stop", tokens: { input: 40, output: 7, reasoning: 0, cache: { read: 60, write: 0 } } }),
      fail: (message) => print({ type: "error", sessionID: "s1", error: { name: "APIError", data: { message } } }),
    };
  },
};

const { server, session, prompt, images = 0, more, say, end, fail } = await PROGRAMS[program]();
const log = (entry) => appendFileSync(process.env.STAND_IN_LOG, `${JSON.stringify(entry)}\n`);
log({ args, session, prompt, images, pid: process.pid });
if (prompt.includes("FAIL")) {
  fail("the plan has run out");
  process.exit(1);
}
if (prompt.includes("WRITE")) {
  const request = await connect(server.url, server.headers);
  const call = async (name, given) => log((await request("tools/call", { name, arguments: given })).content[0]);
  await call("read_file", { path: "notes.txt" });
  await call("write_flow", { path: "a.flow.yaml", yaml: "device: none\ncommands:\n  - assertTrue: ${1 < 2}" });
}
if (prompt.includes("HOLD")) {
  if (more) log({ prompt: await more() });
  else while (!existsSync(`${process.env.STAND_IN_LOG}.go`)) await setTimeout(10);
}
say(`Done for ${prompt.match(/\S+@\S+|PII_EMAIL_\d(?=!)/g)?.at(-1) ?? "you"}`);
end();
