// Build output and installed dependencies can be made again, so they are not worth a copy.
import { basename, dirname, join } from 'node:path';
import type { World } from '../../effects/world.ts';
import type { CallerEnv } from '../../host/caller-env.ts';
import { fileStamp } from '../../host/files.ts';
import { Git } from './git.ts';

const names = (list: string): Set<string> => new Set(list.split(/\s+/));

/** These are never a person's work, unless git tracks files in them. */
const DEPENDENCIES =
  names(`node_modules bower_components .pnpm-store .venv __pycache__ .pytest_cache .mypy_cache .ruff_cache
  .tox .nox .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .stack-work .zig-cache`);

/** These count only where git ignores them. */
const OUTPUT =
  names(`dist build _build out target bin obj coverage htmlcov .nyc_output .cache .output .vite .docusaurus _site
  storybook-static playwright-report test-results vendor deps venv Pods DerivedData zig-out dist-newstyle logs`);

const GENERATED_FILE = /\.(?:py[co]|o|a|so|dylib|class|tsbuildinfo|log)$|\/\.(?:DS_Store|eslintcache|coverage)$/;

/** For a file that git ignores. */
export const isGeneratedFile = (path: string): boolean => GENERATED_FILE.test(path);

const hasOutputName = (name: string): boolean =>
  DEPENDENCIES.has(name) || OUTPUT.has(name) || name.endsWith('.egg-info') || name.startsWith('cmake-build-');

/** The folders on the way from `root` to the path that have such a name, outermost first. */
export function outputFoldersOn(path: string, root: string): string[] {
  const parts = path.split('/');
  const start = path.startsWith(`${root}/`) ? root.split('/').length : parts.length - 1;
  return parts.flatMap((name, index) =>
    index >= start && hasOutputName(name) ? parts.slice(0, index + 1).join('/') : [],
  );
}

const MOST_REMEMBERED = 1000;

/** By folder, with the stamps of the files that the answer rests on, so that `rm -rf dist` starts git only once. */
const answers = new Map<string, { stamp: string; isOutput: boolean }>();

export async function isBuildOutput(folder: string, world: World, env: CallerEnv): Promise<boolean> {
  const name = basename(folder);
  if (!hasOutputName(name)) return false;
  const repository = world.repository(dirname(folder));
  if (!repository) return DEPENDENCIES.has(name);
  const { root, gitDir = '', commonDir = '' } = repository;
  const watched = [join(gitDir, 'index'), join(commonDir, 'info/exclude')];
  for (let at = folder; at.length >= root.length && at !== '/'; at = dirname(at)) watched.push(join(at, '.gitignore'));
  const stamp = watched.map(fileStamp).join();
  const known = answers.get(folder);
  if (known?.stamp === stamp) return known.isOutput;

  const git = new Git(root, env);
  const [isIgnored, tracked] = await Promise.all([
    DEPENDENCIES.has(name) || git.bytes(['check-ignore', '-q', join(folder, 'any')]).then(Boolean, () => false),
    git.bytes(['ls-files', '--', `:(literal)${folder}`]),
  ]);
  const isOutput = isIgnored && tracked.length === 0;
  if (answers.size >= MOST_REMEMBERED) answers.clear();
  answers.set(folder, { stamp, isOutput });
  return isOutput;
}
