// The one loopback server that every contender talks to.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";

/** @typedef {{ url: string, hits: Map<string, number>, close: () => void }} Site `hits` counts requests by path. */

export const NODE_MODULES = join(import.meta.dirname, "../node_modules");

/** With only its own folder served, TodoMVC finds no `learn.json` and so asks nothing of GitHub. */
const FOLDERS = [
  ["/todomvc/", join(NODE_MODULES, "todomvc/examples/vanillajs")],
  ["/npm/", NODE_MODULES],
  ["/", join(import.meta.dirname, "pages")],
];

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".json": "application/json" };

/** @type {Map<string, Buffer>} */
const files = new Map();

/** @param {string} path */
function file(path) {
  const [prefix, folder] = FOLDERS.find(([start]) => path.startsWith(start)) ?? [];
  try {
    if (!files.has(path)) files.set(path, readFileSync(join(folder, path.slice(prefix.length))));
  } catch {
    // Answered with a 404.
  }
  return files.get(path);
}

/** @returns {Promise<Site>} */
export async function serve() {
  /** @type {Map<string, number>} */
  const hits = new Map();
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://site");
    hits.set(pathname, (hits.get(pathname) ?? 0) + 1);
    const id = searchParams.get("id");
    const [body, type] =
      pathname === "/api/parcel"
        ? [JSON.stringify({ id: Number(id), state: "shipped" }), TYPES[".json"]]
        : [file(pathname), TYPES[extname(pathname)]];
    response.statusCode = body ? 200 : 404;
    if (type) response.setHeader("content-type", `${type}; charset=utf-8`);
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, hits, close: () => server.close().closeAllConnections() };
}
