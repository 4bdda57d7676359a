import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { packSources } from '../relay/policy/pack-sources.ts';
import { FORMAT_FILE, MIGRATIONS } from '../relay/store/migrations.ts';
import { readMigrations } from './migrations.ts';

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

/** Each parser is a file of its own, so a hook that needs none does not read them. */
const PARSERS = { 'parser-javascript': 'acorn', 'parser-python': '@lezer/python' };
const separateParsers: Plugin = {
  name: 'separate-parsers',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/parser-\w+\.cjs$/ }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /code\/parsers\/packages\.ts$/ }, () => ({
      contents: `export const loadAcorn = () => require('./parser-javascript.cjs');
        export const loadLezerPython = () => require('./parser-python.cjs');`,
    }));
  },
};

/** The library takes the engine from the command's bundle. */
const sharedEngine: Plugin = {
  name: 'shared-engine',
  setup(bundler) {
    bundler.onResolve({ filter: /\/bundle\.ts$/ }, () => ({ path: './cli.cjs', external: true }));
  },
};

const forNode: BuildOptions = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Prefer a library's ES module build, from which esbuild can drop unused code.
  mainFields: ['module', 'main'],
  // Minifying keeps the package under 5 MB, and quick to load. `HOLDGATE_DEBUG=1 npm run build` turns it off.
  minify: !process.env.HOLDGATE_DEBUG,
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  // The migrations are passed as a JSON string, since esbuild would copy an object into every bundle.
  define: { MIGRATIONS_JSON: JSON.stringify(JSON.stringify(readMigrations())) },
  plugins: [separateParsers, inlinePacks],
  logLevel: 'warning',
};

const inputs: string[] = [];

/** The licences of the libraries that went into the bundles, which must be shipped with them. */
function licenceNotices(): string {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(root, folder, file), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n');
  });
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

async function bundle(entryPoints: Record<string, string>, options: BuildOptions = {}): Promise<void> {
  const { metafile } = await build({ ...forNode, ...options, entryPoints, metafile: true });
  inputs.push(...Object.keys(metafile.inputs));
}

rmSync(outdir, { recursive: true, force: true });

await bundle({ holdgate: 'relay/cli/bin.ts' }, { banner: {} });
// One CommonJS file starts much sooner than the same code as many ES modules.
await bundle(
  { cli: 'relay/cli/bundle.ts' },
  { format: 'cjs', outExtension: { '.js': '.cjs' }, banner: {}, supported: { 'dynamic-import': false } },
);
await bundle({ 'agent-plugin': 'relay/agents/in-process/main.ts' }, { banner: {} });
await bundle(PARSERS, { format: 'cjs', outExtension: { '.js': '.cjs' }, banner: {} });
await bundle(
  { 'holdgate-server': 'worker/runtimes/node-bin.ts', 'holdgate-server-deno': 'worker/runtimes/deno.ts' },
  { splitting: true, chunkNames: 'chunks/[name]-[hash]' },
);
for (const name of ['holdgate', 'holdgate-server', 'holdgate-server-deno'])
  chmodSync(join(outdir, `${name}.js`), 0o755);

await bundle({ index: 'relay/cli/library/library.ts' }, { banner: {}, plugins: [sharedEngine] });
const types = readFileSync(join(root, 'relay/cli/library/types.ts'), 'utf8');
writeFileSync(join(outdir, 'index.d.ts'), `${types}\nexport declare const createGate: CreateGate;\n`);
writeFileSync(join(outdir, FORMAT_FILE), `${MIGRATIONS.length}\n`);
writeFileSync(join(outdir, 'THIRD-PARTY-NOTICES.txt'), licenceNotices());
