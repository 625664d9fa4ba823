import assert from "node:assert/strict";
import { join } from "node:path";

import { stringify } from "yaml";

import { onPath, oneTo, write } from "../tools.mjs";

export const about = "1,000 requests in turn, each with its status and a JSON field checked (curl checks the status alone)";

/** @type {import("../main.mjs").Row["contenders"]} */
export function contenders({ airstep, folder, site, scaled }) {
  const calls = oneTo(scaled(1000)).map((id) => ({ id, url: `${site.url}/api/parcel?id=${id}` }));
  const commands = calls.map(({ id, url }) => ({ request: { url, assert: { status: 200, json: { "$.id": id } } } }));
  write(join(folder, "calls.yaml"), stringify({ device: "none", commands }));
  write(join(folder, "calls.hurl"), calls.map(({ id, url }) => `GET ${url}\nHTTP 200\n[Asserts]\njsonpath "$.id" == ${id}\n`).join(""));
  write(join(folder, "calls.curl"), calls.map(({ url }) => `url = "${url}"\n`).join(""));

  const peers = [
    { name: "Hurl", command: ["hurl", "--no-output", "calls.hurl"] },
    { name: "curl", command: ["curl", "--silent", "--fail", "--fail-early", "--config", "calls.curl"] },
  ].filter(({ command }) => onPath(command[0]));
  assert.ok(peers.length > 0, "install hurl or curl");
  return [...peers, { name: "airstep", command: [airstep, "test", "calls.yaml"] }].map((contender) => ({
    ...contender,
    reset: () => site.hits.clear(),
    check: () => assert.equal(site.hits.get("/api/parcel"), calls.length, "requests served"),
  }));
}
