// The packages that a command installs or runs. The disk is read only when a rule asks.
import { isKnown, UNKNOWN } from '../../base/unknown.ts';
import { absolute, normalise } from '../files.ts';
import type { Invocation, Step } from '../step.ts';
import { type CommandLine, readCommandLine, wordSet } from '../tasks/words.ts';
import type { World } from '../world.ts';
import { formatOf, LARGEST_MANIFEST, notYetDeclared, projectFolders, requirementsIn } from './manifests.ts';
import {
  addressName,
  type Ecosystem,
  goSpec,
  npmDependency,
  npmSpec,
  type Package,
  packagesNamed,
  pythonSpec,
} from './names.ts';

interface Use {
  run: Invocation;
  cwd: string;
  world: World;
}

interface Client {
  ecosystem: Ecosystem;
  /** The options that take a value. */
  valued: string;
  /** Subcommands that install their operands, parted by `|`. */
  adds?: string;
  /** Subcommands that fetch and run their first operand. The empty one is the program alone. */
  runs?: string;
}

const NODE = `--registry --loglevel --cache --userconfig --tag --omit --include --prefix -C --dir --cwd --filter -F --before
  --save-prefix --install-strategy --reporter --store-dir --cache-folder --modules-folder --network-timeout --mutex --otp
  --package --call --cpu --os --libc --mode --scope --backend --linker --allow-build --node-options`;
const NPM_INSTALL = 'install|i|in|ins|inst|insta|instal|isnt|isnta|isntal|isntall|add|install-test|it';
const PYTHON = `-r --requirement --requirements -c --constraint --constraints -i --index-url --extra-index-url --index -f
  --find-links --default-index -t --target --prefix --root --src --python -p --python-version --platform --abi --proxy
  --implementation --only-binary --no-binary --upgrade-strategy --progress-bar --cache-dir --log --timeout --retries --cert
  --trusted-host --config-settings -C --report --root-user-action --group -G --extra -E --extras --optional --source
  --directory --project --package --with -w --from --spec --with-requirements --env-file --branch --tag --rev --marker
  --script --pip-args --suffix --categories --prerelease --resolution --exclude-newer --link-mode --index-strategy --color
  --upgrade-package -P --reinstall-package --python-platform --torch-backend --bounds --exists-action --use-feature`;

const CLIENTS: Record<string, Client> = {
  npm: { ecosystem: 'npm', valued: `${NODE} -w --workspace -c`, adds: NPM_INSTALL, runs: 'exec|x|create|init' },
  'npx pnpx bunx': { ecosystem: 'npm', valued: `${NODE} -w --workspace -p -c`, runs: '' },
  'pnpm pn': { ecosystem: 'npm', valued: NODE, adds: 'add|install|i', runs: 'dlx|create' },
  'yarn yarnpkg': { ecosystem: 'npm', valued: `${NODE} -p`, adds: 'add|global add', runs: 'dlx|create' },
  bun: { ecosystem: 'npm', valued: NODE, adds: 'add|a|install|i', runs: 'x|create' },
  deno: { ecosystem: 'npm', valued: '-c --config -n --name --root', adds: 'add|install|i', runs: 'run|x' },
  pip: { ecosystem: 'pypi', valued: PYTHON, adds: 'install' },
  uv: { ecosystem: 'pypi', valued: PYTHON, adds: 'add|pip install|tool install', runs: 'tool run|run' },
  uvx: { ecosystem: 'pypi', valued: PYTHON, runs: '' },
  pipx: { ecosystem: 'pypi', valued: PYTHON, adds: 'install|inject', runs: 'run' },
  'poetry pdm rye': { ecosystem: 'pypi', valued: `${PYTHON} -dG`, adds: 'add|self add' },
  pipenv: { ecosystem: 'pypi', valued: PYTHON, adds: 'install' },
  cargo: {
    ecosystem: 'cargo',
    valued: `-F --features --rename -p --package --manifest-path --path --git --branch --tag --rev --registry --index --target
      --version --vers --root --bin --example --profile -j --jobs --target-dir --color --config -Z -C`,
    adds: 'add|install|binstall',
  },
  go: {
    ecosystem: 'go',
    valued: '-C -tags -ldflags -gcflags -mod -modfile -p -exec -require -replace',
    adds: 'get|install|mod edit',
    runs: 'run',
  },
  gem: {
    ecosystem: 'gem',
    valued: '-v --version -s --source -i --install-dir -n --bindir --platform -g --file --gem -P --trust-policy',
    adds: 'install|i',
    runs: 'exec',
  },
  'bundle bundler': {
    ecosystem: 'gem',
    valued: '-v --version -g --group -s --source -r --require -p --path --git --github --branch --ref --glob',
    adds: 'add',
  },
};

const clients = new Map(Object.entries(CLIENTS).flatMap(([names, row]) => names.split(' ').map((name) => [name, row])));
const clientOf = (program: string): Client | undefined => clients.get(program.replace(/^pip[\d.]+$/, 'pip'));

/** Programs that are not named as their package is. */
const PACKAGES_OF_PROGRAM = new Map(
  Object.entries({
    tsc: 'typescript',
    playwright: '@playwright/test',
    biome: '@biomejs/biome',
    docusaurus: '@docusaurus/core',
    ng: '@angular/cli',
    nest: '@nestjs/cli',
    changeset: '@changesets/cli',
    commitlint: '@commitlint/cli',
    'svelte-kit': '@sveltejs/kit',
  }),
);

function isInstalledProgram(word: string, { run, cwd, world }: Use): boolean {
  if (word === 'bun' && run.program === 'bunx') return true;
  if (!/^[\w.-]+$/.test(word)) return false;
  const owner = PACKAGES_OF_PROGRAM.get(word);
  if (owner && notYetDeclared(packagesNamed('npm', [owner]), cwd, world).length === 0) return true;
  return projectFolders(cwd, world).some((folder) => world.disk.kind(`${folder}/node_modules/.bin/${word}`));
}

/** `npm create vite` runs create-vite, and `npm create @scope` runs @scope/create. */
function initialiser(word: string): string {
  const scope = /^(@[^/@]+)(?:@|$)/.exec(word)?.[1];
  return scope ? `${scope}/create` : word.replace(/^(@[^/]+\/)?/, '$1create-');
}

function npmNames(verb: string, isRun: boolean, words: string[], line: CommandLine, use: Use): string[] {
  if (use.run.program === 'deno')
    return words.filter((word) => word.startsWith('npm:') || !isKnown(word)).flatMap(npmSpec);
  if (!isRun) return words.flatMap(npmSpec);
  if (line.has('--no-install', '--no', '--offline')) return [];
  if (verb === 'create' || verb === 'init') return words.map(initialiser).flatMap(npmSpec);
  const named = line.values('-p', '--package').filter(Boolean);
  return (named.length > 0 ? named : words.filter((word) => !isInstalledProgram(word, use))).flatMap(npmSpec);
}

/** A list under another name than a manifest's could have been written without notice, so its lines count. */
function requiredBy(file: string, { cwd, world }: Use): string[] {
  const path = normalise(absolute(file, cwd));
  if (!file.includes('://') && (formatOf(path) || /\.lock$|\/pylock\./.test(path))) return [];
  const text = world.disk.readText(path, LARGEST_MANIFEST);
  return text === undefined ? [UNKNOWN] : requirementsIn(text);
}

/** Every environment is made with these. */
const PYTHON_TOOLING = /^(?:pip|setuptools|wheel)$/i;

function pythonNames(verb: string, isRun: boolean, words: string[], line: CommandLine, use: Use): string[] {
  const sources = line.values('--from', '--spec');
  const runsOwnCode = verb === 'run' && use.run.program === 'uv';
  const named = runsOwnCode || (isRun && sources.length > 0) ? [] : words.slice(verb === 'inject' ? 1 : 0);
  const extras = line
    .values('--with', '-w')
    .flatMap((list) => list.replace(/\[[^\][]*\]/g, '').split(/,(?=\s*[a-z])/i));
  const files = line.values('-r', '--requirement', '--requirements', '--with-requirements');
  return [
    ...[...named, ...sources, ...extras].flatMap(pythonSpec),
    ...files.flatMap((file) => requiredBy(file, use)),
  ].filter((name) => !PYTHON_TOOLING.test(name));
}

function goNames(verb: string, words: string[], line: CommandLine): string[] {
  if (verb === 'mod edit')
    return line
      .values('-require', '--require', '-replace', '--replace')
      .flatMap((value) => goSpec(value.replace(/^[^=]*=/, '')));
  // Without a version, `go run` and `go install` take only what go.mod has.
  return words.filter((word) => verb === 'get' || word.includes('@')).flatMap(goSpec);
}

/** For cargo and gem, whose operands are `name`, `name@version` or `name:version`. */
function plainNames(words: string[], line: CommandLine): string[] {
  if (line.has('--path', '--list')) return [];
  const addresses = [...line.values('--git'), ...line.values('--github').map((repo) => `github:${repo}`)];
  const names = words.filter((word) => !/\/|\.gem$/.test(word)).map((word) => word.replace(/[@:].*/s, ''));
  return [...names, ...addresses.flatMap(addressName)];
}

/** `npm pkg set dependencies.NAME=VERSION`. */
const setInManifest = (settings: string[]): string[] =>
  settings.flatMap((setting) => {
    const [, name, source = ''] = /^\w*dependencies[.[]["']?([^=\]"']+)["']?\]?=(.*)$/is.exec(setting) ?? [];
    return name ? npmDependency(name, source) : [];
  });

/** Without what only chooses a toolchain or a workspace, as in `cargo +nightly` and `yarn workspace web`. */
function ownOperands(operands: readonly string[]): readonly string[] {
  if (operands[0]?.startsWith('+')) return operands.slice(1);
  return operands[0] === 'workspace' ? operands.slice(2) : operands;
}

function afterVerb(verbs: string | undefined, operands: readonly string[]): [string, string[]] | undefined {
  const own = ownOperands(operands);
  for (const verb of verbs?.split('|') ?? []) {
    const words = verb.split(' ').filter(Boolean);
    if (words.every((word, index) => own[index] === word)) return [verb, own.slice(words.length)];
  }
  return undefined;
}

function namesIn({ ecosystem, valued, adds, runs }: Client, use: Use): string[] {
  // What follows the package that is run is that package's own. npm alone reads options there too.
  const endsOptions = (operands: readonly string[]): boolean =>
    use.run.program !== 'npm' && operands.length < 6 && Boolean(afterVerb(runs, operands)?.[1].length);
  const line = readCommandLine(use.run.args, wordSet(valued), endsOptions);
  if (line.has('--dry-run', '--help', '-h')) return [];
  const operands = [...line.operands, ...(ecosystem === 'gem' ? [] : line.passed)];
  if (ecosystem === 'npm' && operands[0] === 'pkg' && operands[1] === 'set') return setInManifest(operands);
  const running = afterVerb(runs, operands);
  const [verb, rest = []] = running ?? afterVerb(adds, operands) ?? [];
  if (verb === undefined) return [];
  const words = running ? rest.slice(0, 1) : rest;
  if (ecosystem === 'npm') return npmNames(verb, running !== undefined, words, line, use);
  if (ecosystem === 'pypi') return pythonNames(verb, running !== undefined, words, line, use);
  return ecosystem === 'go' ? goNames(verb, words, line) : plainNames(words, line);
}

/** The folder whose manifests a command works on, where an option names it. */
function folderOf({ run, cwd }: Use): string {
  const folder = run.program === 'npm' ? run.options.get('--prefix')?.at(-1) : undefined;
  return folder ? normalise(absolute(folder, cwd)) : cwd;
}

export const mayAddPackages = ({ run, packages }: Step): boolean =>
  packages !== undefined || (run !== undefined && clientOf(run.program) !== undefined);

/** The packages that a step adds or runs, and that the project does not have yet. */
export function packagesOf({ run, cwd, packages = [] }: Step, world: World): readonly Package[] {
  const client = run && clientOf(run.program);
  if (!run || !client) return packages;
  const use = { run, cwd: folderOf({ run, cwd, world }), world };
  return [...packages, ...notYetDeclared(packagesNamed(client.ecosystem, namesIn(client, use)), use.cwd, world)];
}
