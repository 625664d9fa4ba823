// Bundles each app in src/ into site/dist/, where its page loads it.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compile as compileTailwind } from '@tailwindcss/node';
import { Scanner } from '@tailwindcss/oxide';
import { build } from 'esbuild';
import { compile as compileSvelte } from 'svelte/compiler';

const root = import.meta.dirname;

/** @type {import('esbuild').Plugin} */
const svelte = {
  name: 'svelte',
  setup(bundler) {
    bundler.onLoad({ filter: /\.svelte$/ }, async ({ path }) => {
      const { js } = compileSvelte(await readFile(path, 'utf8'), { filename: path, css: 'injected' });
      return { contents: js.code };
    });
  },
};

/** @type {import('esbuild').Plugin} */
const tailwind = {
  name: 'tailwind',
  setup(bundler) {
    bundler.onLoad({ filter: /utilities\.css$/ }, async ({ path }) => {
      const sheet = await compileTailwind(await readFile(path, 'utf8'), { base: join(root, 'src'), onDependency() {} });
      return { contents: sheet.build(new Scanner({ sources: sheet.sources }).scan()), loader: 'css' };
    });
  },
};

await build({
  absWorkingDir: root,
  entryPoints: ['src/*.js', 'src/*.jsx'],
  outdir: 'site/dist',
  bundle: true,
  format: 'esm',
  minify: true,
  jsx: 'automatic',
  conditions: ['module', 'style'],
  // Vue's templates are compiled in the page.
  alias: { vue: 'vue/dist/vue.esm-bundler.js' },
  plugins: [svelte, tailwind],
  logLevel: 'warning',
});
