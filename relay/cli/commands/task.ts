import type { Command } from 'commander';
import { addTask, finishTask, listTasks, noteGotcha, startTask } from '../../ops/task-guard/actions.ts';
import { opAction } from '../op-action.ts';

const ENDINGS = [
  ['review', 'review', 'mark a task ready for review'],
  ['complete', 'completed', 'mark a task completed'],
  ['drop', 'dropped', 'give a task up'],
] as const;

export function define(command: Command): void {
  command.description("keep this project's task list");
  opAction<{ all?: boolean }>(
    command
      .command('list')
      .description('list the open tasks, with their gotchas')
      .option('--all', 'completed and dropped ones too'),
    (context, _, { all }) => listTasks(context, all),
  );
  opAction(command.command('add <title...>').description('add a task for later'), (context, words) =>
    addTask(context, words.join(' ')),
  );
  opAction(
    command.command('start <id-or-title...>').description('work under a task, adding it if the title is new'),
    (context, words) => startTask(context, words.join(' ')),
  );
  for (const [name, status, description] of ENDINGS) {
    opAction(command.command(`${name} [id]`).description(`${description} (default: the active one)`), (context, [id]) =>
      finishTask(context, status, id),
    );
  }
  opAction<{ task?: string }>(
    command
      .command('gotcha <text...>')
      .description('note a trap for whoever works on the task next')
      .option('--task <id>', 'which task (default: the active one)'),
    (context, words, { task }) => noteGotcha(context, words.join(' '), task),
  );
}
