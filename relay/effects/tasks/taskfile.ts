// Which commands Task runs from a Taskfile.
import * as v from 'valibot';
import type { Document } from 'yaml';
import { lazy } from '../../base/lazy.ts';
import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import type { Running } from '../invoke.ts';
import type { ScriptFile } from '../script-files.ts';
import { hasMark, trimEnd, UNKNOWN_VALUE, type Value } from '../value.ts';
import { fillTemplate } from './go-template.ts';
import { findIn, findUp, folderOf, lineAt, markUnread, readTaskFile, runTaskCode, spendOnTasks } from './task-file.ts';
import { fields, readCommandLine, shellQuote, textsOf, wordSet } from './words.ts';

/** It is loaded only for a Taskfile, since loading it takes longer than a whole hook. */
const yaml = lazy((): typeof import('yaml') => require('yaml'));

const NAMES = ['', '.dist'].flatMap((dist) =>
  ['Taskfile', 'taskfile'].flatMap((name) => [`${name}${dist}.yml`, `${name}${dist}.yaml`]),
);
const VALUED = wordSet('-d --dir -t --taskfile -o --output -C --concurrency -I --interval --sort --completion');
const RUNS_NOTHING = fields('-n --dry -l --list -a --list-all --summary --status -i --init --version -h --completion');

const optionalText = v.fallback(v.optional(v.string()), undefined);
const table = v.fallback(v.record(v.string(), v.unknown()), {});
const list = v.fallback(v.array(v.unknown()), []);

/** A task, one of its commands, an include and a whole file share their keys, and each may be cut short to a string. */
const Entry = v.object({
  ...v.entriesFromList(['task', 'dir', 'sh', 'taskfile'], optionalText),
  ...v.entriesFromList(['vars', 'env', 'tasks', 'includes'], table),
  ...v.entriesFromList(['cmds', 'deps', 'aliases', 'status', 'preconditions', 'platforms'], list),
  ...v.entriesFromList(['cmd', 'defer', 'for', 'flatten'], v.optional(v.unknown())),
});
const entryOf = (value: unknown) => v.parse(Entry, typeof value === 'object' && value ? { ...value } : {});

type Variables = ReadonlyMap<string, string>;
type Path = readonly (string | number)[];

interface Taskfile extends v.InferOutput<typeof Entry> {
  file: ScriptFile;
  document: Document;
  cwd: string;
  variables: Variables;
  root?: Taskfile;
}

/** Where in a Taskfile something stands, and what holds there. */
interface Site {
  taskfile: Taskfile;
  path: Path;
  cwd: string;
  variables: Variables;
  env: Variables;
}

const isForWindows = ({ platforms }: { platforms: unknown[] }): boolean =>
  platforms.length > 0 && platforms.every((platform) => String(platform).startsWith('windows'));

/** Task refuses a file with a collection as a key, and turning such keys into text can take very long. */
function parseYaml(text: string): { document: Document; data: unknown } | undefined {
  const { parseDocument, visit, isScalar } = yaml();
  try {
    const document = parseDocument(text, { merge: true, uniqueKeys: false, prettyErrors: false });
    let isSound = document.errors.length === 0;
    visit(document, {
      Pair(_, { key }) {
        isSound &&= isScalar(key);
        return isSound ? undefined : visit.BREAK;
      },
    });
    return isSound ? { document, data: document.toJS() } : undefined;
  } catch {
    return undefined;
  }
}

class TaskRun {
  readonly #running: Running;
  readonly #overrides: Variables;
  readonly #done = new Set<string>();

  constructor(running: Running, overrides: Variables) {
    this.#running = running;
    this.#overrides = overrides;
  }

  load(file: ScriptFile, cwd: string, inherited: Variables, root?: Taskfile): Taskfile | undefined {
    spendOnTasks(this.#running, file.text.length * 16);
    const parsed = parseYaml(file.text);
    if (!parsed) return markUnread(this.#running);
    const { document, data } = parsed;
    const variables = new Map([...inherited, ['TASKFILE_DIR', folderOf(file.path)]]);
    const taskfile: Taskfile = { ...entryOf(data), file, document, cwd, variables, ...(root && { root }) };
    const site = { taskfile, path: ['vars'], cwd, variables, env: new Map() };
    taskfile.variables = new Map([...variables, ...this.#define(taskfile.vars, site), ...this.#overrides]);
    return taskfile;
  }

  #fill(text: string, { variables, env }: { variables: Variables; env?: Variables }): string {
    const filled = fillTemplate(text, (name) => variables.get(name) ?? env?.get(name));
    spendOnTasks(this.#running, filled.length + variables.size);
    return filled;
  }

  #shell(code: string, site: Site, captured = false): string {
    const { taskfile, path, cwd, env } = site;
    const { file, document } = taskfile;
    const node = path.map((_, index) => document.getIn(path.slice(0, path.length - index), true)).find(yaml().isNode);
    const isBlock = yaml().isScalar(node) && node.type === 'BLOCK_LITERAL';
    const line = lineAt(file.text, node?.range?.[0] ?? 0) + (isBlock ? 1 : 0);
    const task = { file, line, code: this.#fill(code, site), cwd, env, isBlock, captured };
    return trimEnd(runTaskCode(task, this.#running)?.text ?? UNKNOWN, '\n');
  }

  /** Each may use those before it. */
  #define(definitions: Record<string, unknown>, site: Site): Variables {
    const defined = new Map<string, string>();
    for (const [name, value] of Object.entries(definitions)) {
      const here = { ...site, path: [...site.path, name], variables: new Map([...site.variables, ...defined]) };
      const { sh } = entryOf(value);
      const isPlain = typeof value !== 'object' || Array.isArray(value);
      const text = isPlain ? this.#fill([value].flat().join(' '), here) : UNKNOWN;
      defined.set(name, sh ? this.#shell(sh, here, true) : text);
    }
    return defined;
  }

  #included(taskfile: Taskfile, namespace: string): Taskfile | undefined {
    const value = taskfile.includes[namespace];
    const include = entryOf(value);
    const folder = folderOf(taskfile.file.path);
    const spelt = this.#fill(include.taskfile ?? String(value), { variables: taskfile.variables });
    const path = absolute(spelt, folder);
    if (hasMark(path) || spelt.includes('://')) return markUnread(this.#running);
    const file = readTaskFile(path, this.#running) ?? findIn(path, NAMES, this.#running);
    const cwd = include.dir
      ? absolute(this.#fill(include.dir, { variables: taskfile.variables }), folder)
      : taskfile.cwd;
    const given = this.#define(include.vars, { ...taskfile, taskfile, path: ['includes', namespace], env: new Map() });
    return file && this.load(file, cwd, new Map([...taskfile.variables, ...given]), taskfile.root ?? taskfile);
  }

  call(taskfile: Taskfile, name: string, given: Variables): void {
    if (hasMark(name)) markUnread(this.#running);
    const key = JSON.stringify([taskfile.file.path, taskfile.cwd, name, ...given]);
    spendOnTasks(this.#running, key.length + taskfile.file.text.length);
    if (this.#done.has(key)) return;
    this.#done.add(key);
    this.#running.context.analysis.nested(() => {
      if (name[0] === ':') this.call(taskfile.root ?? taskfile, name.slice(1), given);
      else if (!this.#callOwn(taskfile, name, given)) this.#callIncluded(taskfile, name, given);
    });
  }

  #callOwn(taskfile: Taskfile, name: string, given: Variables): boolean {
    const names = Object.keys(taskfile.tasks);
    const fits = (pattern: string): boolean => {
      const [prefix = '', ...others] = pattern.split('*');
      return others.length > 0 && name.startsWith(prefix) && name.endsWith(others.at(-1) ?? '');
    };
    const found =
      names.find((one) => one === name) ??
      names.find((one) => entryOf(taskfile.tasks[one]).aliases.includes(name)) ??
      names.find(fits);
    if (found === undefined) return false;
    const [prefix = '', suffix = '', ...more] = found.split('*');
    const match = more.length > 0 ? UNKNOWN : name.slice(prefix.length, name.length - suffix.length);
    this.#runTask(taskfile, found, new Map([...given, ['MATCH', match]]));
    return true;
  }

  #callIncluded(taskfile: Taskfile, name: string, given: Variables): void {
    for (const [namespace, value] of Object.entries(taskfile.includes)) {
      const { aliases, flatten } = entryOf(value);
      const prefix = [namespace, ...aliases.map(String)].find((one) => `${name}:`.startsWith(`${one}:`));
      const included = flatten || prefix ? this.#included(taskfile, namespace) : undefined;
      if (included) this.call(included, flatten ? name : name.slice(`${prefix}:`.length) || 'default', given);
    }
  }

  #runTask(taskfile: Taskfile, name: string, given: Variables): void {
    const value = taskfile.tasks[name];
    const task = entryOf(value);
    if (isForWindows(task)) return;
    const path = ['tasks', name];
    const variables = new Map([...taskfile.variables, ...given, ['TASK', name]]);
    const site: Site = { taskfile, path, cwd: taskfile.cwd, variables, env: new Map() };
    for (const [key, text] of this.#define(task.vars, { ...site, path: [...path, 'vars'] })) variables.set(key, text);
    site.cwd = absolute(this.#fill(task.dir ?? '.', site) || '.', taskfile.cwd);
    site.env = this.#define({ ...taskfile.root?.env, ...taskfile.env, ...task.env }, site);
    const at = (...keys: Path): Site => ({ ...site, path: [...path, ...keys] });
    for (const [index, item] of task.deps.entries())
      this.#runItem(typeof item === 'string' ? { task: item } : item, at('deps', index));
    for (const key of ['preconditions', 'status', 'cmds'] as const)
      for (const [index, item] of task[key].entries()) this.#runItem(item, at(key, index));
    if (Array.isArray(value)) for (const [index, item] of value.entries()) this.#runItem(item, at(index));
    else if (typeof value === 'string') this.#runItem(value, site);
    else this.#runItem(task.cmd, at('cmd'));
  }

  #runItem(item: unknown, site: Site): void {
    if (typeof item === 'string') this.#shell(item, site);
    if (typeof item !== 'object' || item === null) return;
    const entry = entryOf(item);
    if (isForWindows(entry)) return;
    const loop = v.parse(
      v.fallback(v.object({ var: optionalText, as: optionalText }), { var: undefined, as: undefined }),
      entry.for,
    );
    const listed = Array.isArray(entry.for)
      ? entry.for.map(String)
      : fields(site.variables.get(loop.var ?? '') ?? UNKNOWN);
    for (const turn of listed) {
      const variables = entry.for ? new Map([...site.variables, [loop.as ?? 'ITEM', turn]]) : site.variables;
      const here = { ...site, variables };
      if (entry.task) this.call(site.taskfile, this.#fill(entry.task, here), this.#define(entry.vars, here));
      for (const key of ['cmd', 'sh', 'defer'] as const)
        this.#running.context.analysis.nested(() => this.#runItem(entry[key], { ...here, path: [...site.path, key] }));
    }
  }
}

export function task(running: Running): Value | undefined {
  const { builder, context, run } = running;
  const { home } = context.analysis.world;
  const line = readCommandLine(textsOf(running.args), VALUED);
  if (line.values(...RUNS_NOTHING).length > 0) return undefined;
  const start = line.has('-g', '--global') ? home : (line.values('-d', '--dir').at(-1) ?? '.');
  const named = line.values('-t', '--taskfile').at(-1);
  const file = named ? (readTaskFile(named, running) ?? findIn(named, NAMES, running)) : findUp(start, NAMES, running);
  if (!file) return undefined;
  const cwd = named && start !== '.' ? builder.look(start).real : folderOf(file.path);
  const overrides = line.operands
    .filter((word) => word.includes('='))
    .map((word) => word.split(/=(.*)/s, 2) as [string, string]);
  const special = {
    HOME: home,
    ROOT_DIR: cwd,
    USER_WORKING_DIR: builder.cwd,
    TASK_EXE: 'task',
    CLI_ARGS: line.passed.map(shellQuote).join(' '),
  };
  const taskRun = new TaskRun(running, new Map(overrides));
  const taskfile = taskRun.load(file, cwd, new Map([...Object.entries(special), ...run.env, ...overrides]));
  const names = line.operands.filter((word) => !word.includes('='));
  if (taskfile) for (const name of names.length > 0 ? names : ['default']) taskRun.call(taskfile, name, new Map());
  return UNKNOWN_VALUE;
}
