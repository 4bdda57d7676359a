// What all task runners share: finding their file, and running a task's code as lines of that file.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Analysis, Context } from '../analysis.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { FILE_LIMITS, LimitError } from '../limits.ts';
import { inScriptFile, readScriptFile, type ScriptFile } from '../script-files.ts';
import { always, surelyMissing } from '../shell/missing-files.ts';
import { runCode } from '../shell/walk.ts';
import { specOf } from '../table.ts';
import { baseName, hasMark, literal, plainUnknowns, type Value } from '../value.ts';

const spentOnTasks = new WeakMap<Analysis, number>();

/** Counts the characters that reading task files handles. Past the limit, the step that runs the task is opaque. */
export function spendOnTasks({ context: { analysis } }: Running, characters: number): void {
  const spent = (spentOnTasks.get(analysis) ?? 0) + characters + 1;
  spentOnTasks.set(analysis, spent);
  if (spent > FILE_LIMITS.taskCharacters) throw new LimitError('Its tasks are too long.');
}

export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/')) || '/';

/** Says that the step runs a task whose effects cannot be known. */
export function markUnread({ builder }: Running): undefined {
  builder.step.opaque ??= 'file';
  return undefined;
}

/** A file that the call rewrites in an unknown way is opaque, and what it holds now is the best guide to it. */
export function readTaskFile(path: string, running: Running): ScriptFile | undefined {
  const file = readScriptFile(path, running);
  spendOnTasks(running, file?.text.length ?? 0);
  if (file?.text.trim() !== UNKNOWN) return file;
  markUnread(running);
  const text = running.context.analysis.files.textOnDisk(file.path);
  return text === undefined ? undefined : { path: file.path, text };
}

/** The first of these files that is in the folder. */
export function findIn(folder: string, names: readonly string[], running: Running): ScriptFile | undefined {
  for (const name of names) {
    const file = readTaskFile(`${folder}/${name}`, running);
    if (file) return file;
  }
  return undefined;
}

/** A folder and those above it, nearest first. */
export function foldersUpFrom(start: string, running: Running): string[] {
  const { real } = running.builder.look(start);
  if (hasMark(real)) return markUnread(running) ?? [];
  const folders = [real];
  for (let folder = real; folder !== '/'; folders.push(folder)) folder = folderOf(folder);
  return folders;
}

export function findUp(start: string, names: readonly string[], running: Running): ScriptFile | undefined {
  for (const folder of foldersUpFrom(start, running)) {
    const file = findIn(folder, names, running);
    if (file) return file;
  }
  return undefined;
}

/** Counted from 1. */
export const lineAt = (text: string, offset: number): number => text.slice(0, Math.max(0, offset)).split('\n').length;

export interface TaskCode {
  file: ScriptFile;
  line: number;
  code: string;
  cwd: string;
  /** The code stands in the file line for line, so each of its steps has a line of its own. */
  isBlock?: boolean;
  env?: Iterable<readonly [string, string]>;
  positional?: readonly string[];
  /** The command that runs the code, where the task names one. */
  interpreter?: readonly string[] | undefined;
  /** The real path of a file, if the code runs only when that file is missing. */
  ifMissing?: string | undefined;
  /** Whether what it prints is used. */
  captured?: boolean;
}

/** The shell in which a task's code starts. */
function taskContext(task: Pick<TaskCode, 'cwd' | 'env' | 'positional' | 'captured'>, running: Running): Context {
  const context = childContext(running);
  const { scope } = context;
  scope.cwd = running.builder.look(task.cwd).real;
  scope.positional = (task.positional ?? []).map(literal);
  const env = [...(task.env ?? [])];
  scope.variables = new Map([
    ...scope.variables,
    ...env.map(([name, text]): [string, Value[]] => [name, [literal(text)]]),
  ]);
  scope.exported = new Map([...scope.exported, ...env.map(([name, text]) => [name, plainUnknowns(text)] as const)]);
  return { ...context, captured: task.captured ?? context.captured };
}

/** A makefile's `SHELL` may be a wrapper or not known, so only another language's interpreter counts. */
const isShell = (interpreter: readonly string[] = []): boolean =>
  !interpreter.some(
    (word) => word === 'uv' || word === 'deno' || (specOf(baseName(word)).usage.language ?? 'shell') !== 'shell',
  );

/** Adds the steps of a task's shell code, and returns what it prints. A task that runs itself is followed once. */
export function runTaskCode(task: TaskCode, running: Running): Value | undefined {
  const { file, line, isBlock } = task;
  const { analysis, scope } = running.context;
  const key = `${file.path}:${line}:${task.cwd}:${task.code}`;
  if (scope.calls.includes(key)) return undefined;
  if (task.code.trim() === UNKNOWN) return markUnread(running);
  spendOnTasks(running, task.code.length + line + (file.text.length >> 6));
  // Empty lines put the code where it is in the file.
  const code = isBlock ? '\n'.repeat(line - 1) + task.code : task.code;
  return inScriptFile({ ...file, text: isBlock ? code : '' }, running, () => {
    const context = taskContext(task, running);
    context.scope.calls = [...scope.calls, key];
    if (task.ifMissing) context.scope.missing = always([...surelyMissing(context.scope.missing), task.ifMissing]);
    if (task.interpreter?.some((word) => baseName(word) === 'zsh')) context.scope.dialect = 'zsh';
    analysis.atLine(line);
    if (isShell(task.interpreter)) return runCode(code, context);
    return runChild((task.interpreter ?? []).map(literal), { ...context, stdin: literal(code) });
  });
}

/** Adds the steps of a program that a runner starts in one of the project's folders. */
export function runProgramIn(
  cwd: string,
  words: readonly string[],
  running: Running,
  env: TaskCode['env'] = [],
): Value {
  return runChild(words.map(literal), taskContext({ cwd, env }, running));
}
