// `holdgate task`, and the tool of that name.
import { timestamp } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { MAX_GOTCHA_LENGTH, MAX_TITLE_LENGTH, type Task, type TaskStatus } from '../../store/tasks.ts';
import { checkedText, type Desk, type Reply } from '../action-context.ts';
import { flattened, quotedLines } from '../wording.ts';
import { announceCompleted } from './announce.ts';

const STATES: Record<TaskStatus, string> = {
  pending: 'pending',
  in_progress: 'in progress',
  review: 'ready for review',
  completed: 'completed',
  dropped: 'dropped',
};

const isId = (text: string): boolean => /^#?\d+$/.test(text.trim());

function replyFor(desk: Desk, tasks: readonly Task[]): { lines: string[]; data: object[] } {
  const activeId = desk.store.tasks.active(desk)?.id;
  const data = tasks.map((task) => ({
    ...task,
    review_stale: task.review_stale === 1,
    session: task.session || null,
    updated_at: timestamp(task.updated_at),
    active: task.id === activeId,
    gotchas: desk.store.tasks.gotchas(task.id),
  }));
  const lines = data.flatMap(({ id, title, status, review_stale, active, gotchas }) => {
    const state = [STATES[status], review_stale && 'review stale', active && 'active'].filter(Boolean).join(', ');
    return [`Task ${id} (${state}): ${title}`, ...gotchas.map((gotcha) => quotedLines(`Gotcha: ${gotcha}`))];
  });
  return { lines, data };
}

function byId({ store, project }: Desk, id: string): Task {
  const task = isId(id) ? store.tasks.find(project, Number(id.trim().replace('#', ''))) : undefined;
  if (!task) throw new UserError(`This project has no task ${id}. \`holdgate task list --all\` gives the numbers.`);
  return task;
}

function replyOf(desk: Desk, id: number): Reply {
  const { lines, data } = replyFor(desk, [byId(desk, String(id))]);
  return { lines, data: data[0] };
}

function givenOrActive(desk: Desk, id: string | undefined): Task {
  const task = id === undefined ? desk.store.tasks.active(desk) : byId(desk, id);
  if (!task) throw new UserError('No task is active. Give the number of one in `holdgate task list`.');
  return task;
}

/** An open task of the same title is that task. */
function findOrAdd(desk: Desk, text: string | undefined): number {
  const title = redact(flattened(checkedText('title', text, MAX_TITLE_LENGTH)));
  const { tasks } = desk.store;
  return tasks.titled(desk.project, title) ?? tasks.add(desk, title, 'command');
}

export function listTasks(desk: Desk, all: boolean = false): Reply {
  const { lines, data } = replyFor(desk, desk.store.tasks.list(desk.project, { all }));
  return { data, lines: lines.length > 0 ? lines : [all ? 'No tasks.' : 'No open tasks.'] };
}

export const addTask = (desk: Desk, title: string | undefined): Reply =>
  desk.store.db.transaction(() => replyOf(desk, findOrAdd(desk, title)));

export const startTask = (desk: Desk, idOrTitle: string | undefined): Reply =>
  desk.store.db.transaction(() => {
    const id = idOrTitle && isId(idOrTitle) ? byId(desk, idOrTitle).id : findOrAdd(desk, idOrTitle);
    desk.store.tasks.move(desk, id, 'in_progress');
    return replyOf(desk, id);
  });

export function finishTask(desk: Desk, status: 'review' | 'completed' | 'dropped', given: string | undefined): Reply {
  const task = givenOrActive(desk, given);
  if (task.status !== status) desk.store.tasks.move(desk, task.id, status);
  if (task.status !== status && status === 'completed') announceCompleted(desk, task.title);
  return replyOf(desk, task.id);
}

export function noteGotcha(desk: Desk, text: string | undefined, given: string | undefined): Reply {
  const gotcha = redact(checkedText('gotcha', text, MAX_GOTCHA_LENGTH));
  const { id } = givenOrActive(desk, given);
  desk.store.tasks.addGotcha(id, gotcha);
  return replyOf(desk, id);
}
