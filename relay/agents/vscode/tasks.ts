// What a task of VS Code runs, whether the call defines it or names one in `.vscode/tasks.json`.
import { resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { shellQuote } from '../../base/shell-quote.ts';
import type { Action, ToolCall } from '../../effects/call.ts';
import { isRecord, textIn, textsIn, valuesIn } from '../../effects/mcp/fields.ts';
import { realDisk } from '../../host/disk.ts';

type Task = ToolCall['input'];

const MAX_TASKS_BYTES = 1 << 20;
const PLATFORM = process.platform === 'darwin' ? 'osx' : 'linux';

function commandOf(written: Task, workspace: string): Action[] {
  const task = { ...written, ...valuesIn(written, PLATFORM).find(isRecord) };
  const expanded = (text: string): string => text.replace(/\$\{workspace(?:Folder|Root)\}/g, () => workspace);
  const folder = resolve(workspace, expanded(textIn(task, 'options.cwd path') ?? '.'));
  const script = task.type === 'npm' && textIn(task, 'script');
  if (script) return [{ kind: 'run', words: ['npm', 'run', script], folder }];
  const command = textIn(task, 'command command.value');
  if (!command) return [];
  const args = valuesIn(task, 'args').map((arg) => expanded(String(isRecord(arg) ? arg.value : arg)));
  // VS Code quotes only an argument that holds a space, so the shell still reads the others.
  const words = args.map((arg) => (/\s/.test(arg) ? shellQuote(arg) : arg));
  return [{ kind: 'shell', shell: 'bash', command: [expanded(command), ...words].join(' '), folder }];
}

/** The commands of the given tasks, and of the saved tasks that they depend on or that `labels` name. */
function commandsOf(given: readonly Task[], labels: readonly string[], input: Task, cwd: string): Action[] {
  const workspace = resolve(cwd, textIn(input, 'workspace_folder') ?? '.');
  const file: unknown = parse(realDisk.readText(resolve(workspace, '.vscode/tasks.json'), MAX_TASKS_BYTES) ?? '');
  const saved = isRecord(file) ? valuesIn(file, 'tasks').filter(isRecord) : [];
  const labelled = (label: string): Task[] => {
    const found = saved.filter((task) => task.label === label);
    // VS Code finds a package's scripts by itself, and labels them so.
    return found.length === 0 && label.startsWith('npm: ') ? [{ type: 'npm', script: label.slice(5) }] : found;
  };
  const tasks = new Set([...given, ...labels.flatMap(labelled)]);
  for (const task of tasks) for (const needed of textsIn(task, 'depends_on').flatMap(labelled)) tasks.add(needed);
  return [...tasks].flatMap((task) => commandOf(task, workspace));
}

export const runsNewTask = (input: Task, cwd: string): Action[] =>
  commandsOf(valuesIn(input, 'task').filter(isRecord), [], input, cwd);

/** An id is a label, which may have the task's type in front. */
export function runsSavedTask(input: Task, cwd: string): Action[] {
  const id = textIn(input, 'id label') ?? '';
  return commandsOf([], [id, id.replace(/^\w+: /, '')], input, cwd);
}
