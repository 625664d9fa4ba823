// Logs in through the official SDK client. Arguments: the page, then the server's URL and token or the airstep binary.
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [page, server, token] = process.argv.slice(2);

async function connect(headers) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    token
      ? new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers } })
      : new StdioClientTransport({ command: server, args: ["mcp"], env: process.env }),
  );
  return client;
}

let client = await connect({ "X-API-Key": token });
async function call(name, args, options) {
  const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
  assert(!isError, content[0].text);
  return content[0].text;
}

assert((await client.listTools()).tools.length > 20);
await call("browser_open", { url: page });
const snapshot = await call("browser_snapshot", {});
const ref = (described) => Number(snapshot.match(`ref=(\\d+) ${described}`)[1]);
await call("browser_act", { ref: ref("textbox"), kind: "fill", value: "demo" });
if (token) {
  await client.close();
  client = await connect({ Authorization: `Bearer ${token}` });
}
await call("browser_act", { sessionId: "s1", ref: ref("button") });
let notes = 0;
await call("browser_wait_for", { ms: 1500 }, { onprogress: () => notes++ });
assert(notes > 0, "a long call reported no progress");
console.log(await call("browser_read", {}));
await client.close();
