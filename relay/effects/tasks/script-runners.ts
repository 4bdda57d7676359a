// Programs that run several package scripts: npm-run-all, concurrently, turbo, lerna, nx and `deno task`.
import * as v from 'valibot';
import { childContext, type Running } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { compilePattern } from '../shell/pattern.ts';
import { hasMark, literal, UNKNOWN_VALUE, type Value } from '../value.ts';
import {
  filterPackages,
  lineOfKey,
  nearestPackage,
  type Package,
  packageIn,
  parseJson,
  related,
  runWithHooks,
  workspaceOf,
} from './packages.ts';
import {
  findIn,
  findUp,
  folderOf,
  markUnread,
  readTaskFile,
  runProgramIn,
  runTaskCode,
  spendOnTasks,
} from './task-file.ts';
import { matchesTask, readCommandLine, shellQuote, shellWords, textsOf, withArguments, wordSet } from './words.ts';

const RUN_ALL_VALUED = wordSet('--max-parallel --npm-path');
const CONCURRENTLY_VALUED = wordSet(`-n --names --name-separator -c --prefix-colors -p --prefix -l --prefix-length -m
  --max-processes -s --success -t --timestamp-format --hide --restart-tries --restart-after --default-input-target
  --kill-signal --kill-timeout --teardown`);
const TURBO_VALUED = wordSet('-F --filter --cwd --concurrency --cache-dir --output-logs --log-order --env-mode --ui');
const TURBO_COMMANDS = wordSet('bin daemon gen generate info link login logout ls prune query scan telemetry unlink');
const LERNA_VALUED = wordSet('--scope --ignore --concurrency --loglevel --npm-client');
const NX_VALUED = wordSet('-t --target --targets -p --projects --exclude -c --configuration --base --head');
const DENO_VALUED = wordSet('-c --config --cwd -f --filter');

const names = v.fallback(v.array(v.string()), []);
const TurboTasks = v.optional(v.record(v.string(), v.object({ dependsOn: names })));
const TurboConfig = v.object({ tasks: TurboTasks, pipeline: TurboTasks });
const DenoTask = v.union([v.string(), v.object({ command: v.optional(v.string(), ''), dependencies: names })]);
const DenoConfig = v.object({ tasks: v.optional(v.record(v.string(), DenoTask), {}), workspace: names });

/** `{1}` and `{@}` stand for what follows `--`. */
const withPlaceholders = (text: string, passed: readonly string[]): string =>
  text.replace(/\{([@*]|\d+)\}/g, (_, which: string) =>
    (/\d/.test(which) ? passed.slice(Number(which) - 1, Number(which)) : passed).map(shellQuote).join(' '),
  );

export function npmRunAll(running: Running): Value {
  const { operands, passed } = readCommandLine(textsOf(running.args), RUN_ALL_VALUED);
  const pkg = nearestPackage('.', running);
  const words = operands.map((operand) => shellWords(withPlaceholders(operand, passed)));
  for (const [pattern = '', ...args] of words) {
    if (hasMark(pattern)) markUnread(running);
    const scripts = Object.keys(pkg?.scripts ?? {}).filter((name) => matchesTask(pattern, name));
    const rest = args.filter((argument) => argument !== '--');
    if (pkg) for (const name of scripts) runWithHooks(pkg, name, rest, running);
  }
  return UNKNOWN_VALUE;
}

/** `npm:lint:*(!fix)` stands for `npm run` of each script that matches. */
function expandShortcut(command: string, running: Running): string[] {
  const long = command.replace(/^(npm|yarn|pnpm|bun|node|deno):/, (_, client: string) =>
    client === 'node' ? 'node --run ' : `${client} ${client === 'deno' ? 'task' : 'run'} `,
  );
  const [, start, pattern, rest] = /^(\w+ (?:run|--run|task) )(\S*\*\S*)(.*)$/s.exec(long) ?? [];
  if (!pattern) return [long];
  const omitted = /\(!([^)]+)\)/.exec(pattern)?.[1]?.split('|') ?? [];
  return Object.keys(nearestPackage('.', running)?.scripts ?? {})
    .filter(compilePattern(pattern.replace(/\(![^)]+\)/, '')))
    .filter((name) => !omitted.some((part) => name.includes(part)))
    .map((name) => start + shellQuote(name) + rest);
}

export function concurrently(running: Running): Value {
  const line = readCommandLine(textsOf(running.args), CONCURRENTLY_VALUED);
  const commands = line.has('-P', '--passthrough-arguments')
    ? line.operands.map((command) => withPlaceholders(command, line.passed))
    : [...line.operands, ...line.passed];
  for (const command of [...commands, ...line.values('--teardown')].flatMap((one) => expandShortcut(one, running)))
    runShellCode(literal(command), running, childContext(running));
  return UNKNOWN_VALUE;
}

export function turbo(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), TURBO_VALUED);
  const [first = ''] = line.operands;
  if (TURBO_COMMANDS.has(first) || line.has('--dry', '--dry-run', '--graph')) return undefined;
  const start = line.values('--cwd').at(-1) ?? '.';
  const { folder, members } = workspaceOf(start, running);
  const root = packageIn(folder, running);
  const file = findIn(folder, ['turbo.json', 'turbo.jsonc'], running);
  const config = v.safeParse(TurboConfig, file && parseJson(file));
  const tasks = (config.success ? (config.output.tasks ?? config.output.pipeline) : undefined) ?? {};
  const done = new Set<string>();

  function run(spelt: string, packages: readonly Package[], args: readonly string[]): void {
    const [name = '', owner] = spelt.replace(/^\^/, '').split('#').reverse();
    const owned = owner === '//' ? (root ? [root] : []) : members.filter((pkg) => pkg.name === owner);
    const others = spelt[0] === '^' ? related(packages, members, 'dependencies') : packages;
    spendOnTasks(running, members.length * others.length);
    for (const pkg of owner === undefined ? others : owned) {
      if (done.has(`${pkg.folder}#${name}`)) continue;
      done.add(`${pkg.folder}#${name}`);
      const task = tasks[`${pkg === root ? '//' : pkg.name}#${name}`] ?? tasks[name];
      for (const before of line.has('--only') ? [] : (task?.dependsOn ?? []))
        running.context.analysis.nested(() => run(before, [pkg], []));
      runWithHooks(pkg, name, args, running);
    }
  }

  const filters = line.values('-F', '--filter');
  // Inside one package, turbo keeps to that package.
  const own = members.filter((pkg) => pkg.folder === running.builder.look(start).real && filters.length === 0);
  const chosen =
    own.length > 0 ? own : filterPackages(members.length > 0 || !root ? members : [root], filters, running);
  for (const name of line.operands.slice(first === 'run' || first === 'watch' ? 1 : 0)) {
    run(name, chosen, line.passed);
    if (`//#${name}` in tasks) run(`//#${name}`, [], line.passed);
  }
  return UNKNOWN_VALUE;
}

export function lerna(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), LERNA_VALUED);
  const [command, name = '', ...args] = [...line.operands, ...line.passed];
  if (command !== 'run' && command !== 'exec') return undefined;
  const filters = [...line.values('--scope'), ...line.values('--ignore').map((one) => `!${one}`)];
  for (const pkg of filterPackages(workspaceOf('.', running).members, filters, running)) {
    if (command === 'run') for (const one of name.split(',')) runWithHooks(pkg, one, args, running);
    else runProgramIn(pkg.folder, ['sh', '-c', [name, ...args].join(' ')], running);
  }
  return UNKNOWN_VALUE;
}

/** Only the targets that are package scripts are known. Those of plugins and project.json are not. */
export function nx(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), NX_VALUED);
  const [command = '', second = '', ...others] = line.operands;
  const listed = (...options: string[]): string[] => line.values(...options).flatMap((value) => value.split(','));
  const [project = '', ...target] = second.split(':');
  const isMany = command === 'run-many' || command === 'affected';
  const targets = isMany
    ? [...listed('-t', '--target', '--targets'), second, ...others]
    : [command === 'run' ? target.join(':') : command];
  const filters = isMany
    ? [...listed('-p', '--projects'), ...listed('--exclude').map((one) => `!${one}`)]
    : [project || '.'];
  for (const pkg of filterPackages(workspaceOf('.', running).members, filters, running))
    for (const name of targets.filter(Boolean)) runWithHooks(pkg, name, line.passed, running);
  markUnread(running);
  return undefined;
}

export function denoTask(running: Running): Value | undefined {
  const line = readCommandLine(textsOf(running.args), DENO_VALUED, (words) => words[0] !== 'task' || words.length > 1);
  const [command, pattern] = line.operands;
  if (command !== 'task' || pattern === undefined) return undefined;
  if (line.has('--eval')) return runShellCode(literal(pattern), running, childContext(running));
  const configs = ['deno.json', 'deno.jsonc'];
  const named = line.values('-c', '--config').at(-1);
  const nearest = named ? readTaskFile(named, running) : findUp('.', configs, running);
  const configOf = (file: typeof nearest) =>
    v.parse(v.fallback(DenoConfig, { tasks: {}, workspace: [] }), file && parseJson(file));
  const isRecursive = line.has('-r', '--recursive', '-f', '--filter');
  const members =
    isRecursive && nearest ? configOf(nearest).workspace.map((one) => `${folderOf(nearest.path)}/${one}`) : [];
  for (const file of [nearest, ...members.flatMap((folder) => findIn(folder, configs, running) ?? [])]) {
    const { tasks } = configOf(file);
    const matching = Object.keys(tasks).filter(compilePattern(pattern));
    const pkg = matching.length === 0 && file === nearest ? nearestPackage('.', running) : undefined;
    if (pkg) runWithHooks(pkg, pattern, line.passed, running);
    if (hasMark(pattern)) markUnread(running);
    const done = new Set<string>();
    const run = (name: string, args: readonly string[]): void => {
      const task = Object.hasOwn(tasks, name) ? tasks[name] : undefined;
      if (!file || task === undefined || done.has(name)) return;
      done.add(name);
      const { command: own, dependencies } = typeof task === 'string' ? { command: task, dependencies: [] } : task;
      for (const other of dependencies) running.context.analysis.nested(() => run(other, []));
      const cwd = line.values('--cwd').at(-1) ?? folderOf(file.path);
      if (own)
        runTaskCode({ file, line: lineOfKey(file, 'tasks', name), code: withArguments(own, args), cwd }, running);
    };
    for (const name of matching) run(name, line.passed);
  }
  return UNKNOWN_VALUE;
}
