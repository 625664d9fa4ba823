import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { decode, encode } from "gpt-tokenizer/encoding/o200k_base";

import { median } from "../measure.mjs";
import { onPath } from "../tools.mjs";

export const about = "mask texts of 512 tokens, one at a time, beside transformers in fp32";

const TOKENS = 512;
const root = join(import.meta.dirname, "../..");
const cache = process.env.AIRSTEP_BUILD_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "airstep-build");

/** The peer, which micromamba installs on first need. It reads the weights that scripts/fetch-engines.sh fetched. */
function transformers() {
  const [prefix, weights] = [join(cache, "tools/transformers"), join(cache, "downloads/model")];
  if (!existsSync(weights) || !(existsSync(prefix) || onPath("micromamba"))) {
    console.log("SKIPPED: transformers: it needs micromamba, and the weights that scripts/dist.sh fetches");
    return [];
  }
  if (!existsSync(prefix)) {
    execFileSync("micromamba", ["create", "-yq", "-p", prefix, "-c", "conda-forge", "pytorch-cpu=2.14", "transformers=5.9"]);
  }
  return [{ name: "transformers, fp32", command: [join(prefix, "bin/python"), join(root, "bench/masking-peer.py"), weights] }];
}

/** Passages of the manual, each with a customer of its own. No two share a line, so airstep remembers none of them. */
function* texts(/** @type {number} */ length) {
  const pages = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  const manual = encode(pages.map((name) => readFileSync(join(root, "docs", name), "utf8")).join("").replaceAll(/\s+/g, " "));
  for (let number = 0; ; number++) {
    const customer = encode(`Please refund Marta Oyelaran; she wrote from marta${number}@corp.example.org today. `);
    const start = (number * length + Math.floor((number * length) / manual.length)) % (manual.length - length);
    yield decode([...customer, ...manual.slice(start, start + length - customer.length)]);
  }
}

/** @param {{ name: string, command: string[] }} contender */
function start({ name, command: [program, ...args] }) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const mask = async (/** @type {string} */ text) => {
    const started = performance.now();
    child.stdin.write(`${JSON.stringify({ text })}\n`);
    const answer = await answers.next();
    assert.ok(!answer.done, `${name} ended`);
    assert.match(JSON.parse(answer.value).text, /^Please refund(?![^]*@corp\.example)/, `${name} did not mask`);
    return (performance.now() - started) / 1000;
  };
  const stop = async () => {
    const peak = readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)?.[1];
    child.stdin.end();
    await once(child, "close");
    return (Number(peak) * 1024) / 1e6;
  };
  return { name, mask, stop, seconds: /** @type {number[]} */ ([]) };
}

/** @type {import("../main.mjs").Measure} */
export async function measure({ airstep, scaled }, runs) {
  const length = scaled(TOKENS);
  const running = [];
  const source = texts(length);
  const next = () => String(source.next().value);
  const first = next();
  for (const contender of [...transformers(), { name: "airstep", command: [airstep, "privacy", "mask", "--jsonl"] }]) {
    const one = start(contender);
    running.push({ ...one, firstAnswer: await one.mask(first) });
  }
  // They take turns, so that a slow spell of the machine falls on both alike.
  for (let run = 0; run < 2 * runs; run++) {
    const text = next();
    for (const one of running) one.seconds.push(await one.mask(text));
  }
  const cells = [["", "Tokens a second", "Speed", "Start to first answer, s", "Peak RSS, MB"]];
  for (const { name, seconds, firstAnswer, stop } of running) {
    const ratio = median(running[0].seconds) / median(seconds);
    cells.push([name, (length / median(seconds)).toFixed(0), `${ratio.toFixed(1)}x`, firstAnswer.toFixed(2), (await stop()).toFixed(0)]);
  }
  return cells;
}
