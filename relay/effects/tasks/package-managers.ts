// Which scripts npm, pnpm, yarn, bun and `node --run` run for a command line.
import type { Running } from '../invoke.ts';
import { compilePattern } from '../shell/pattern.ts';
import { hasMark, UNKNOWN_VALUE, type Value } from '../value.ts';
import {
  filterPackages,
  nearestPackage,
  type Package,
  packageIn,
  runScript,
  runWithHooks,
  scriptOf,
  setScript,
  workspaceOf,
} from './packages.ts';
import { findIn, findUp, foldersUpFrom, markUnread, runProgramIn } from './task-file.ts';
import { type CommandLine, fields, readCommandLine, textsOf, wordSet } from './words.ts';

const VALUED = `--registry --loglevel --cache --userconfig --tag --access --otp --omit --include --script-shell
  --cache-folder --modules-folder --network-timeout --mutex --reporter --store-dir --workspace-concurrency`;
const NPM_VALUED = wordSet(`${VALUED} -w --workspace -C --prefix -m --message --preid --pack-destination -c --call`);
const PNPM_VALUED = wordSet(`${VALUED} -F --filter --filter-prod -C --dir --prefix --resume-from`);
const YARN_VALUED = wordSet(`${VALUED} --cwd --from --exclude -j --jobs`);
const BUN_VALUED = wordSet(`--cwd -F --filter --env-file --shell --elide-lines -e --eval -p --print -r --preload`);

const RUN = wordSet('run run-script rum urn');
const INSTALL = wordSet('install i in ins inst insta instal isntall add ci clean-install ic install-clean');
const INSTALL_AND_TEST = wordSet('install-test it install-ci-test cit');
const TEST = wordSet('test t tst');

/** A client's own commands come before a script of the same name. */
const SHARED_COMMANDS = 'add audit create exec help info init install link pack publish remove unlink why';
const PNPM_COMMANDS =
  wordSet(`${SHARED_COMMANDS} approve-builds bin c config dedupe deploy dlx doctor env fetch i import
  install-test it licenses list ln ls outdated patch patch-commit prune rb rebuild rm root self-update setup store un
  uninstall up update upgrade version view`);
const BERRY_COMMANDS = `${SHARED_COMMANDS} bin cache config dedupe dlx explain node npm patch plugin rebuild set up version`;
const YARN_COMMANDS = {
  berry: wordSet(BERRY_COMMANDS),
  classic:
    wordSet(`${SHARED_COMMANDS} autoclean bin cache check config dlx global import licenses list login logout node
    outdated owner tag team upgrade upgrade-interactive version versions`),
};
const BUN_COMMANDS = wordSet(`${SHARED_COMMANDS} a build ci i outdated patch pm repl rm test update upgrade x`);

const INSTALL_SCRIPTS = fields('preinstall install postinstall prepublish preprepare prepare postprepare');
const LIFECYCLES = new Map([
  ['pack', fields('prepack prepare postpack')],
  ['publish', fields('prepublishOnly prepack prepare postpack publish postpublish')],
  ['version', fields('preversion version postversion')],
  ['rebuild', fields('preinstall install postinstall')],
]);

const present = (pkg: Package | undefined): Package[] => (pkg ? [pkg] : []);

function hasNpmSetting(setting: RegExp, folder: string, running: Running): boolean {
  return setting.test(findIn(folder, ['.npmrc'], running)?.text ?? '');
}

function ignoresScripts(line: CommandLine, { folder }: Package, running: Running): boolean {
  if (line.values('--ignore-scripts').length > 0) return line.has('--ignore-scripts');
  if (line.has('--no-ignore-scripts')) return false;
  const variable = running.run.env.get('npm_config_ignore_scripts') ?? running.run.env.get('NPM_CONFIG_IGNORE_SCRIPTS');
  return variable ? variable === 'true' : hasNpmSetting(/^ignore-scripts\s*=\s*true/m, folder, running);
}

/** An install at a workspace's root installs each member too. */
function withMembers(pkg: Package, running: Running): Package[] {
  const { folder, members } = workspaceOf(pkg.folder, running);
  return folder === pkg.folder ? [...members, pkg] : [pkg];
}

/** The project's own scripts for `install`, `pack`, `publish` and `version`. Its dependencies' are not read. */
function runLifecycle(command: string, line: CommandLine, find: () => Package[], running: Running): void {
  const hasOperands = line.operands.length > 1;
  const isInstall = INSTALL.has(command) || INSTALL_AND_TEST.has(command);
  const scripts = isInstall ? INSTALL_SCRIPTS : LIFECYCLES.get(command);
  if (!scripts || line.has('-g', '--global', '--package-lock-only', '--lockfile-only')) return;
  if (command === 'version' && !hasOperands && running.program !== 'yarn') return;
  // Only yarn and bun install the project itself again when they add a package.
  if (isInstall && (line.has('--dry-run') || (hasOperands && running.program.endsWith('npm')))) return;
  const packages = find().filter((pkg) => !ignoresScripts(line, pkg, running));
  for (const pkg of isInstall ? packages.flatMap((one) => withMembers(one, running)) : packages)
    for (const name of scripts) runScript(pkg, name, [], running);
}

function runNpmScript(pkg: Package, name: string, args: readonly string[], hooks: boolean, running: Running): void {
  const isMissing = scriptOf(pkg, name) === undefined;
  if (isMissing && name === 'restart') {
    for (const other of ['stop', 'start']) runNpmScript(pkg, other, [], hooks, running);
  } else if (isMissing && name === 'start' && running.builder.look(`${pkg.folder}/server.js`).kind) {
    runProgramIn(pkg.folder, ['node', 'server.js', ...args], running);
  } else (hooks ? runWithHooks : runScript)(pkg, name, args, running);
}

function editPackage([, verb, ...settings]: readonly string[], pkg: Package, running: Running): void {
  if (verb !== 'set' && verb !== 'delete') return;
  running.builder.write(pkg.file.path);
  for (const setting of settings) {
    const [, dotted, bracketed, code] =
      /^scripts(?:\.([^=]+)|\[['"]?([^\]'"]+)['"]?\])(?:=(.*))?$/s.exec(setting) ?? [];
    const name = dotted?.replace(/^(['"])(.*)\1$/, '$2') ?? bracketed;
    if (name) setScript(pkg, name, code, running);
  }
}

/** The packages that a command is for: those that its filters choose, all members, or the nearest one. */
function choose(start: string, filters: string[], isAll: boolean, withRoot: boolean, running: Running): Package[] {
  if (filters.length === 0 && !isAll) return present(nearestPackage(start, running));
  const { folder, members } = workspaceOf(start, running);
  const root = present(packageIn(folder, running));
  const mayBeRoot = members.length === 0 || (running.program !== 'npm' && filters.some((one) => /^[^!*]+$/.test(one)));
  const chosen = filterPackages(mayBeRoot ? [...root, ...members] : members, filters, running);
  return [...new Set([...(withRoot ? root : []), ...chosen])];
}

/** The script that `run NAME` or a shorthand such as `test` names, and its arguments. */
function namedScript([command = '', ...rest]: readonly string[]): string[] {
  if (RUN.has(command)) return rest;
  if (TEST.has(command)) return ['test', ...rest];
  if (INSTALL_AND_TEST.has(command)) return ['test'];
  return ['start', 'stop', 'restart'].includes(command) ? [command, ...rest] : [];
}

export function npm(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), NPM_VALUED);
  const [command = ''] = line.operands;
  const start = line.values('-C', '--prefix').at(-1) ?? '.';
  const isAll = line.has('--workspaces', '-ws', '--ws');
  const find = (): Package[] =>
    choose(start, line.values('-w', '--workspace'), isAll, line.has('--include-workspace-root', '-iwr'), running);
  if (command === 'pkg') for (const pkg of find()) editPackage(line.operands, pkg, running);
  runLifecycle(command, line, find, running);
  const [name, ...args] = namedScript([...line.operands, ...line.passed]);
  if (name === undefined) return undefined;
  for (const pkg of find()) runNpmScript(pkg, name, args, !ignoresScripts(line, pkg, running), running);
  return UNKNOWN_VALUE;
}

/** Whether the last operand names a script or a program, which gets all that follows. */
const reachesScript = (own: ReadonlySet<string>, [first = '', ...rest]: readonly string[]): boolean =>
  RUN.has(first) || first === 'exec' ? rest.length > 0 : !own.has(first);

const withoutDashes = (args: readonly string[]): readonly string[] => (args[0] === '--' ? args.slice(1) : args);

/** pnpm takes `/^build:.+/` for a regular expression. Only its plain text is compared, since it could take any time. */
function scriptsNamed(name: string, pkg: Package): string[] {
  const body = /^\/(.+)\/$/.exec(name)?.[1];
  if (!body) return [name];
  const glob = `*${body}*`
    .replace(/^\*\^|\$\*$/g, '')
    .replace(/(?:\(.*\)|\[.*\]|\\\w|.)[*+?]|\(.*\)|\[.*\]|\\\w|\./g, '*');
  const tests = glob
    .split('|')
    .map((one) => compilePattern(glob.includes('|') ? `*${one.replace(/[$^]/g, '')}*` : one));
  return Object.keys(pkg.scripts).filter((script) => tests.some((test) => test(script)));
}

export function pnpm(running: Running): Value | undefined {
  const isPrefix = (word: string | undefined): boolean => word === 'recursive' || word === 'multi' || word === 'm';
  const line = readCommandLine(textsOf(running.args), PNPM_VALUED, (operands) =>
    isPrefix(operands[0])
      ? operands.length > 1 && reachesScript(PNPM_COMMANDS, operands.slice(1))
      : reachesScript(PNPM_COMMANDS, operands),
  );
  const isAll = (isPrefix(line.operands[0]) && line.operands.shift() !== undefined) || line.has('-r', '--recursive');
  const words = [...line.operands, ...line.passed];
  const [command = ''] = words;
  const filters = line.values('-F', '--filter', '--filter-prod');
  const here = line.values('--prefix').at(-1) ?? '.';
  const start = line.has('-w', '--workspace-root') ? workspaceOf(here, running).folder : here;
  const find = (): Package[] => choose(start, filters, isAll, line.has('--include-workspace-root'), running);
  if (command === 'exec' && (isAll || filters.length > 0) && !line.has('-c', '--shell-mode'))
    return find().map(({ folder }) => runProgramIn(folder, words.slice(1), running))[0];
  if (command === 'pkg') for (const pkg of find()) editPackage(words, pkg, running);
  runLifecycle(command, line, find, running);
  const named = namedScript(words);
  const [name, ...args] = named.length > 0 || RUN.has(command) || PNPM_COMMANDS.has(command) ? named : words;
  if (name === undefined) return undefined;
  const packages = find();
  if (named.length === 0 && !packages.some((pkg) => scriptOf(pkg, name) !== undefined)) return undefined;
  for (const pkg of packages) {
    const hooks = !hasNpmSetting(/^enable-pre-post-scripts\s*=\s*false/m, pkg.folder, running);
    for (const script of scriptsNamed(name, pkg)) runNpmScript(pkg, script, withoutDashes(args), hooks, running);
  }
  return UNKNOWN_VALUE;
}

/** Yarn 2 and later run no `pre` and `post` scripts. */
function isYarnBerry(running: Running): boolean {
  for (const folder of foldersUpFrom('.', running)) {
    const version = /^yarn@(\d+)/.exec(packageIn(folder, running)?.packageManager ?? '')?.[1];
    if (version) return version !== '1';
  }
  return findUp('.', ['.yarnrc.yml'], running) !== undefined;
}

function yarnWorkspaces(words: readonly string[], running: Running): Value {
  const [command, second = '', ...rest] = words;
  const each = readCommandLine(rest, YARN_VALUED, () => true);
  const excluded = each.values('--exclude').map((name) => `!${name}`);
  const [filters, inner] =
    command === 'workspace'
      ? [[second], rest]
      : second === 'foreach'
        ? [
            [...each.values('--include'), ...excluded],
            [...each.operands, ...each.passed],
          ]
        : [[], second === 'run' ? ['run', ...rest] : []];
  const withRoot = second === 'foreach' && filters.length === 0 && running.context.analysis.via.length === 0;
  if (inner.length > 0)
    for (const { folder } of choose('.', filters, true, withRoot, running))
      runProgramIn(folder, ['yarn', ...inner], running);
  return UNKNOWN_VALUE;
}

export function yarn(running: Running): Value | undefined {
  const isBerry = isYarnBerry(running);
  const own = YARN_COMMANDS[isBerry ? 'berry' : 'classic'];
  const line = readCommandLine(textsOf(running.args), YARN_VALUED, (operands) => reachesScript(own, operands));
  if (line.operands.length === 0 && line.has('-v', '--version', '-h')) return undefined;
  const words = [...line.operands, ...line.passed];
  const [command = 'install'] = words;
  if (command === 'workspace' || command === 'workspaces') return yarnWorkspaces(words, running);
  const start = line.has('-T', '--top-level') ? workspaceOf('.', running).folder : '.';
  const pkg = nearestPackage(start, running);
  if (own.has(command)) {
    runLifecycle(command, line, () => present(pkg), running);
    return undefined;
  }
  const [name, ...args] = command === 'run' ? words.slice(1) : words;
  if (name === undefined) return undefined;
  if (hasMark(name)) markUnread(running);
  if (pkg && (scriptOf(pkg, name) !== undefined || name === 'start'))
    runNpmScript(pkg, name, withoutDashes(args), !isBerry && !line.has('--ignore-scripts'), running);
  else if (command === 'run') return runProgramIn(running.builder.cwd, [name, ...args], running);
  else return undefined;
  return UNKNOWN_VALUE;
}

export function bun(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), BUN_VALUED, (operands) => reachesScript(BUN_COMMANDS, operands));
  const words = [...line.operands, ...line.passed];
  const [command] = words;
  if (command === undefined || line.has('-e', '--eval', '-p', '--print')) return undefined;
  const filters = line.values('-F', '--filter');
  const find = (): Package[] => choose('.', filters, line.has('--workspaces'), false, running);
  if (BUN_COMMANDS.has(command) && (filters.length === 0 || INSTALL.has(command))) {
    runLifecycle(command, line, find, running);
    return undefined;
  }
  const [name, ...args] = command === 'run' ? words.slice(1) : words;
  if (name === undefined) return undefined;
  if (hasMark(name)) markUnread(running);
  const packages = find().filter((pkg) => scriptOf(pkg, name) !== undefined);
  for (const pkg of packages) runWithHooks(pkg, name, withoutDashes(args), running);
  if (packages.length > 0) return UNKNOWN_VALUE;
  // What is neither a script nor a file is a program.
  const isProgram = /^[\w-]+$/.test(name) && name !== '-' && !running.builder.look(name).kind;
  return isProgram ? runProgramIn(running.builder.cwd, [name, ...args], running) : undefined;
}

/** `node --run` runs no `pre` and `post` scripts. */
export function nodeRun(running: Running): Value | undefined {
  const name = running.values('--run').at(-1);
  if (name === undefined) return undefined;
  const pkg = nearestPackage('.', running);
  if (pkg) runScript(pkg, name, textsOf(running.operands), running);
  return UNKNOWN_VALUE;
}
