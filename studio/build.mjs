// Writes bundle/, which the Rust build includes. With --check, it only says whether bundle/ matches the sources.
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

import { build } from "esbuild";

process.chdir(import.meta.dirname);
const { outputFiles, metafile } = await build({
  entryPoints: { app: "src/main.tsx", terminal: "src/terminal.ts" },
  external: ["/terminal.js"],
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome111", "firefox115", "safari16"],
  legalComments: "none",
  outdir: "bundle",
  write: false,
  metafile: true,
});

const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const libraries = [...folders].toSorted().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
  if (!file || !["MIT", "ISC"].includes(license)) throw new Error(`review the licence of ${name}`);
  const [source, purl] = [`https://www.npmjs.com/package/${name}/v/${version}`, `pkg:npm/${name.replace("@", "%40")}@${version}`];
  return { name, version, license, source, purl, notice: readFileSync(join(folder, file), "utf8").trim() };
});

const wanted = {
  ...Object.fromEntries(outputFiles.map((file) => [`${basename(file.path)}.gz`, file.text])),
  "index.html.gz": readFileSync("src/index.html", "utf8"),
  "libraries.json": `${JSON.stringify(libraries, null, 2)}\n`,
};
for (const [name, text] of Object.entries(wanted)) {
  const [path, isPacked] = [join("bundle", name), name.endsWith(".gz")];
  // Unpacked, since versions of zlib pack the same text differently.
  if (existsSync(path) && `${isPacked ? gunzipSync(readFileSync(path)) : readFileSync(path)}` === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`studio/${path} does not match its sources; run \`npm run build\` in studio/`);
    process.exitCode = 1;
  } else writeFileSync(path, isPacked ? gzipSync(text, { level: 9 }) : text);
}
