// sign-in.mjs AIRSTEP APP_FOLDER ENGINE: signs in to the example app through the official MCP client.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, app, engine] = process.argv.slice(2);
const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://app");
  const body = await readFile(join(app, pathname)).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { "content-type": types[extname(pathname)] ?? "text/plain" }).end(body);
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");

const client = new Client({ name: "air-gap", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));

async function call(name, parameters = {}) {
  const { content, isError } = await client.callTool({ name, arguments: parameters });
  const text = content.map((part) => part.text ?? "").join("\n");
  assert.ok(!isError, `${name}: ${text}`);
  return text;
}

await call("browser_open", { url: `http://localhost:${server.address().port}/index.html`, engine });
const snapshot = await call("browser_snapshot");
const ref = (element) => snapshot.match(new RegExp(`ref=(\\d+) ${element}`))?.[1] ?? assert.fail(snapshot);
await call("browser_act", { ref: ref('textbox "Email"'), kind: "fill", value: "ada@example.com" });
await call("browser_act", { ref: ref('textbox "Password"'), kind: "fill", value: "lovelace-1815" });
await call("browser_act", { ref: ref('button "Sign in"') });
await call("browser_wait_for", { text: "Weekend in the hills" });
console.log(await call("browser_read", { mode: "text" }));
await call("browser_close");
await client.close();
