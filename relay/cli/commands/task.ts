import type { Command } from 'commander';
import { addTask, finishTask, listTasks, noteGotcha, startTask } from '../../ops/task-guard/actions.ts';
import { deskAction } from '../op-action.ts';

const ENDINGS = [
  ['review', 'review', 'mark a task ready for review'],
  ['complete', 'completed', 'mark a task completed'],
  ['drop', 'dropped', 'give a task up'],
] as const;

export function define(command: Command): void {
  command.description("keep this project's task list");
  deskAction<{ all?: boolean }>(
    command
      .command('list')
      .description('list the open tasks, with their gotchas')
      .option('--all', 'completed and dropped ones too'),
    (desk, _, { all }) => listTasks(desk, all),
  );
  deskAction(command.command('add <title...>').description('add a task for later'), (desk, words) =>
    addTask(desk, words.join(' ')),
  );
  deskAction(
    command.command('start <id-or-title...>').description('work under a task, adding it if the title is new'),
    (desk, words) => startTask(desk, words.join(' ')),
  );
  for (const [name, status, description] of ENDINGS) {
    deskAction(command.command(`${name} [id]`).description(`${description} (default: the active one)`), (desk, [id]) =>
      finishTask(desk, status, id),
    );
  }
  deskAction<{ task?: string }>(
    command
      .command('gotcha <text...>')
      .description('note a trap for whoever works on the task next')
      .option('--task <id>', 'which task (default: the active one)'),
    (desk, words, { task }) => noteGotcha(desk, words.join(' '), task),
  );
}
