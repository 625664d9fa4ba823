// Type-checks each bundle of scripts by itself, so that a name which one uses and lacks is an error.
// The files of a bundle are read from the constants that join them in the Rust source.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const root = join(import.meta.dirname, '..');

/** The files that these constants of a Rust file join, by `files!` or `include_str!`. @param {string} path @param {string[]} names */
function joinedBy(path, ...names) {
  const source = readFileSync(join(root, 'src', path), 'utf8');
  return names.flatMap((name) => {
    const value = RegExp(`const ${name}: &str =(.*?[\\])]);\n`, 's').exec(source)?.[1] ?? '';
    const ofPage = [...value.matchAll(/files!\[(.*?)\]/gs)].flatMap(([, list]) => [...list.matchAll(/"(.*?)"/g)].map(([, file]) => `page/js/${file}.js`));
    const own = [...value.matchAll(/include_str!\("(.*?)"\)/g)].map(([, file]) => join(dirname(path), file));
    if (!ofPage.length) throw new Error(`src/${path} has no constant ${name} that is made by files!`);
    return [...ofPage, ...own].map((file) => join(root, 'src', file));
  });
}

const page = (/** @type {string[]} */ ...names) => joinedBy('page/scripts.rs', 'COMMON', 'ENTRY', ...names);
const light = (/** @type {string[]} */ ...names) => [...page('SHIMS'), ...joinedBy('page/light/mod.rs', 'PRELUDE', 'ANSWERS', ...names)];

const bundles = {
  'exported tests': { files: joinedBy('convert/export/mod.rs', 'RESOLVER') },
  devices: { files: [...joinedBy('device/judge.rs', 'SOURCE'), join(root, 'src/device/js/types.d.ts')], extends: join(root, 'tsconfig.script.json') },
  Chromium: { files: page('CHROMIUM') },
  'Chromium with snapshots': { files: [...page('CHROMIUM'), ...joinedBy('page/snapshot/mod.rs', 'SCRIPT')] },
  'Chromium with traces': { files: [...page('CHROMIUM'), ...joinedBy('page/likeness.rs', 'SCRIPT')] },
  Servo: { files: page('SHIMS', 'SERVO') },
  Lightpanda: { files: light('DOUBTS') },
  'Lightpanda when named': { files: light() },
};

const folder = mkdtempSync(join(tmpdir(), 'airstep-bundles-'));
for (const [name, bundle] of Object.entries(bundles)) {
  const config = { extends: join(root, 'tsconfig.page.json'), include: [join(root, 'src/page/js/*.d.ts')], ...bundle };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  if (spawnSync(join(root, 'node_modules/.bin/tsc'), ['-p', folder], { stdio: 'inherit' }).status !== 0) {
    console.error(`The bundle for ${name} does not type-check.`);
    process.exitCode = 1;
  }
}
rmSync(folder, { recursive: true });
