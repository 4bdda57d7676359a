import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { packSources } from '../relay/policy/pack-sources.ts';
import { readMigrations } from './migrations.ts';
import { noticesFor } from './notices.ts';

const root = join(import.meta.dirname, '..');
const outdir = join(root, 'dist');

/** The packs' YAML travels inside the bundle, so dist/ works wherever it is put. */
const inlinePacks: Plugin = {
  name: 'inline-packs',
  setup: (bundler) =>
    bundler.onLoad({ filter: /pack-sources\.ts$/ }, () => ({
      contents: `export const packSources = ${JSON.stringify(packSources)};`,
    })),
};

const forNode: BuildOptions = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Prefer ES modules, which shake down to what is used.
  mainFields: ['module', 'main'],
  // Keeps the package under 5 MB. Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  // Each command loads only its own chunks, which keeps `holdgate hook` quick to start.
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  // A string, which esbuild writes only where it is used.
  define: { MIGRATIONS_JSON: JSON.stringify(JSON.stringify(readMigrations())) },
  plugins: [inlinePacks],
  logLevel: 'warning',
};

/** The entries of a group share chunks. The command is alone, so that nothing else splits what a hook loads. */
const binGroups: Record<string, string>[] = [
  { holdgate: 'relay/cli/bin.ts' },
  { 'holdgate-server': 'worker/runtimes/node-bin.ts', 'holdgate-server-deno': 'worker/runtimes/deno.ts' },
];

const inputs: string[] = [];
async function bundle(entryPoints: Record<string, string>): Promise<void> {
  const { metafile } = await build({ ...forNode, entryPoints, metafile: true });
  inputs.push(...Object.keys(metafile.inputs));
}

rmSync(outdir, { recursive: true, force: true });
for (const bins of binGroups) {
  await bundle(bins);
  for (const name of Object.keys(bins)) chmodSync(join(outdir, `${name}.js`), 0o755);
}

await bundle({ index: 'relay/gate/library.ts' });
const types = readFileSync(join(root, 'relay/gate/types.ts'), 'utf8');
writeFileSync(join(outdir, 'index.d.ts'), `${types}\nexport declare const createGate: CreateGate;\n`);
writeFileSync(join(outdir, 'THIRD-PARTY-NOTICES.txt'), noticesFor(root, inputs));
