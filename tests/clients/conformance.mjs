// Runs the conformance scenarios that apply to a tool server. The others call fixtures, such as `test_simple_text`.
// The suite sends no token, so a relay on loopback adds it and changes nothing else. Arguments: URL and token.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const SCENARIOS = ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"];
const suite = fileURLToPath(new URL("../../node_modules/@modelcontextprotocol/conformance/dist/index.js", import.meta.url));
const [url, token] = process.argv.slice(2);

const relay = createServer((incoming, outgoing) => {
  const onward = request(url, { method: incoming.method, headers: { ...incoming.headers, "x-api-key": token } }, (answer) => {
    outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(outgoing);
  });
  incoming.pipe(onward.on("error", () => outgoing.destroy()));
  outgoing.on("close", () => onward.destroy());
});
await once(relay.listen(0, "127.0.0.1"), "listening");

for (const scenario of SCENARIOS) {
  const args = [suite, "server", "--url", `http://127.0.0.1:${relay.address().port}/mcp`, "--scenario", scenario];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  console.log(`${scenario}: ${stdout.match(/Passed: .*/)[0]}`);
}
relay.close().closeAllConnections();
