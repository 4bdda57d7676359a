// Which tasks mise runs: those of its TOML files, and the scripts in its task folders.
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import type { Running } from '../invoke.ts';
import type { ScriptFile } from '../script-files.ts';
import { hasMark, UNKNOWN_VALUE, type Value } from '../value.ts';
import {
  foldersUpFrom,
  lineAt,
  markUnread,
  readTaskFile,
  runProgramIn,
  runTaskCode,
  spendOnTasks,
} from './task-file.ts';
import {
  fields,
  matchesTask,
  readCommandLine,
  shellQuote,
  shellWords,
  textsOf,
  withArguments,
  wordSet,
} from './words.ts';

/** The first has the last word. */
const CONFIGS = fields(`mise.local.toml .mise.local.toml mise.toml .mise.toml mise/config.toml .mise/config.toml
  .config/mise.toml .config/mise/config.toml`);
const TASK_FOLDERS = fields('mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks');
const VALUED = wordSet('-C --cd -E --env -j --jobs -o --output -s --shell -t --tool --timeout');
const OWN_COMMANDS =
  wordSet(`activate alias backends bin-paths cache completion config cfg current deactivate doctor dr e en
  env exec x fmt generate gen help i implode install latest link list lock ls ls-remote outdated p plugins prune registry
  reshim rm search self-update set settings sh shell sync t tasks tool trust u uninstall unset unuse up upgrade use v
  version where which`);

const table = v.fallback(v.record(v.string(), v.unknown()), {});
const optionalText = v.fallback(v.optional(v.string()), undefined);
const many = v.optional(
  v.pipe(
    v.unknown(),
    v.transform((value) => [value].flat()),
  ),
  [],
);

const Config = v.object({
  ...v.entriesFromList(['tasks', 'env', 'vars'], table),
  task_config: v.fallback(v.object({ includes: many }), { includes: [] }),
});
const Task = v.object({
  ...v.entriesFromList(['run', 'depends', 'depends_post', 'alias'], many),
  ...v.entriesFromList(['dir', 'file', 'shell'], optionalText),
  env: table,
});
const Reference = v.object({ task: many, tasks: many });

interface Definition extends v.InferOutput<typeof Task> {
  name: string;
  source: ScriptFile;
  root: string;
  config?: v.InferOutput<typeof Config>;
}

function parseToml(text: string, running: Running): unknown {
  try {
    return parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return markUnread(running) ?? {};
  }
}

interface Project {
  root: string;
  tasks: Definition[];
  /** Of scripts that are tasks. */
  folders: string[];
}

function readProject(root: string, running: Running): Project {
  const project: Project = { root, tasks: [], folders: TASK_FOLDERS.map((folder) => `${root}/${folder}`) };
  for (const file of CONFIGS.flatMap((name) => readTaskFile(`${root}/${name}`, running) ?? [])) {
    const config = v.parse(Config, parseToml(file.text, running));
    const add = (tasks: Record<string, unknown>, source: ScriptFile): void => {
      for (const [name, value] of Object.entries(tasks)) {
        const whole = typeof value === 'object' && !Array.isArray(value) ? value : { run: value };
        project.tasks.push({ ...v.parse(Task, whole), name, source, root, config });
      }
    };
    add(config.tasks, file);
    for (const path of config.task_config.includes.map((one) => absolute(String(one), root))) {
      const included = readTaskFile(path, running);
      if (included) add(v.parse(table, parseToml(included.text, running)), included);
      else project.folders.push(path);
    }
  }
  return project;
}

/** The task `db:reset` is the script `db/reset`, with any ending. */
function scriptTasks({ root, folders }: Project, name: string, running: Running): Definition[] {
  const parts = name.split(':');
  return folders.flatMap((tasks) => {
    const folder = [tasks, ...parts.slice(0, -1)].join('/');
    const entries = running.context.analysis.files.list(folder) ?? [];
    return entries
      .filter((entry) => matchesTask(parts.at(-1) ?? '', entry.replace(/\.\w+$/, '')))
      .flatMap((entry) => {
        const path = `${folder}/${entry}`;
        const source = readTaskFile(running.builder.isFolder(path) ? `${path}/_default` : path, running);
        if (!source) return [];
        const header = source.text.match(/(?<=^(?:#|\/\/) ?(?:MISE|\[MISE\]) ).*/gm)?.join('\n') ?? '';
        return { ...v.parse(Task, parseToml(header, running)), file: source.path, name: source.path, source, root };
      });
  });
}

function fill(template: string, { root, config }: Definition, args: string[], running: Running): string {
  return template.replace(/\{%[^%]*%\}|\{\{([^{}]*)\}\}/gs, (_, inner?: string) => {
    if (inner === undefined) return '';
    const [space, name = ''] = inner.trim().split('.');
    if (space === 'config_root') return root;
    if (space === 'cwd') return running.builder.cwd;
    if (space?.startsWith('arg(')) return shellQuote(args.shift() ?? /default="([^"]*)"/.exec(inner)?.[1] ?? UNKNOWN);
    const value =
      space === 'vars'
        ? config?.vars[name]
        : space === 'env'
          ? (running.run.env.get(name) ?? config?.env[name])
          : undefined;
    return typeof value === 'string' ? value.replace(/\{\{\s*config_root\s*\}\}/g, () => root) : UNKNOWN;
  });
}

/** Of a command, by its first line, since the TOML parser gives no positions. */
function lineOf(code: string, { source: { text }, name }: Definition): number {
  const heads = [`${name}]\n`, `"${name}"]\n`, `\n${name} =`, `\n"${name}" =`];
  const head = heads.map((one) => text.indexOf(one)).find((at) => at >= 0) ?? 0;
  return lineAt(text, Math.max(head + 1, text.indexOf(code.split('\n', 1)[0] ?? '', head)));
}

function runCommands(
  task: Definition,
  passed: readonly string[],
  call: (item: unknown) => void,
  running: Running,
): void {
  const args = [...passed];
  const cwd = absolute(fill(task.dir ?? '.', task, [], running), task.root);
  const variables = { MISE_PROJECT_ROOT: task.root, MISE_CONFIG_ROOT: task.root, ...task.config?.env, ...task.env };
  const env = Object.entries(variables).flatMap(([name, value]) =>
    typeof value === 'object' ? [] : [[name, fill(String(value), task, [], running)] as const],
  );
  if (task.file) runProgramIn(cwd, [absolute(task.file, task.root), ...args], running, env);
  for (const [index, item] of task.run.entries()) {
    if (typeof item !== 'string') {
      call(item);
      continue;
    }
    const filled = fill(item, task, args, running);
    const shebang = /^\s*#!(?:\S*\/env\s+(?:-S\s+)?)?(.*)/.exec(filled)?.[1];
    const code = shebang || index < task.run.length - 1 ? filled : withArguments(filled.trimEnd(), args);
    const interpreter = shebang ? fields(shebang) : fields(task.shell ?? '').slice(0, 1);
    const line = lineOf(item, task);
    runTaskCode({ file: task.source, line, code, cwd, env, positional: args, interpreter, isBlock: true }, running);
  }
}

export function mise(running: Running): Value | undefined {
  const isVerb = (word: string): boolean => ['run', 'r', 'tasks', 'watch', 'w'].includes(word);
  const line = readCommandLine(textsOf(running.args), VALUED, (operands) => !operands.every(isVerb));
  const [first] = line.operands;
  const isRun = line.operands.some((word) => isVerb(word) && word !== 'tasks');
  if (first === undefined || (!isRun && OWN_COMMANDS.has(first)) || line.has('-n', '--dry-run')) return undefined;
  const roots = foldersUpFrom(line.values('-C', '--cd').at(-1) ?? '.', running);
  const projects = roots.map((root) => readProject(root, running));
  const configured = projects.flatMap((project) => project.tasks);
  const done = new Set<string>();

  function find(name: string): Definition[] {
    spendOnTasks(running, name.length * configured.length);
    if (hasMark(name)) markUnread(running);
    const own = configured.filter((task) => matchesTask(name, task.name) || task.alias.includes(name));
    const all = [...own, ...projects.flatMap((project) => scriptTasks(project, name, running))];
    return name.includes('*') ? all : all.slice(0, 1);
  }

  function call(item: unknown): void {
    const { task = [], tasks = [] } = typeof item === 'object' && !Array.isArray(item) ? v.parse(Reference, item) : {};
    const lines = [...task, ...tasks, ...(typeof item === 'string' ? [item] : [])].map((one) =>
      shellWords(String(one)),
    );
    for (const words of Array.isArray(item) ? [item.map(String)] : lines)
      running.context.analysis.nested(() => run(words));
  }

  function run([name = 'default', ...args]: readonly string[]): void {
    for (const task of find(name)) {
      const key = [task.root, task.name, ...args].join('\n');
      if (done.has(key)) continue;
      done.add(key);
      if (!line.has('--skip-deps')) task.depends.forEach(call);
      runCommands(task, args, call, running);
      task.depends_post.forEach(call);
    }
  }

  const groups: string[][] = [[]];
  for (const word of [...line.operands.filter((one) => !isVerb(one)), ...line.passed]) {
    if (word === ':::') groups.push([]);
    else if (word !== '--') groups.at(-1)?.push(word);
  }
  groups.forEach(run);
  return UNKNOWN_VALUE;
}
