// `holdgate task`, and the tool of that name.

import { timestamp } from '../../../schema/common.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { currentInstallation } from '../../host/installation.ts';
import { type ActionContext, checkedText, type Reply } from '../action-context.ts';
import { announceTask, notify } from '../notify/index.ts';
import { flattened, quotedLines } from '../wording.ts';
import { MAX_GOTCHA_LENGTH, MAX_TITLE_LENGTH, type Task, type TaskStatus, Tasks } from './tables.ts';

const STATES: Record<TaskStatus, string> = {
  pending: 'pending',
  in_progress: 'in progress',
  review: 'ready for review',
  completed: 'completed',
  dropped: 'dropped',
};

const isId = (text: string): boolean => /^#?\d+$/.test(text.trim());

function replyFor(context: ActionContext, tasks: readonly Task[]): { lines: string[]; data: object[] } {
  const activeId = context.store.tables(Tasks).active(context)?.id;
  const data = tasks.map((task) => ({
    ...task,
    review_stale: task.review_stale === 1,
    session: task.session || null,
    updated_at: timestamp(task.updated_at),
    active: task.id === activeId,
    gotchas: context.store.tables(Tasks).gotchas(task.id),
  }));
  const lines = data.flatMap(({ id, title, status, review_stale, active, gotchas }) => {
    const state = [STATES[status], review_stale && 'review stale', active && 'active'].filter(Boolean).join(', ');
    return [`Task ${id} (${state}): ${title}`, ...gotchas.map((gotcha) => quotedLines(`Gotcha: ${gotcha}`))];
  });
  return { lines, data };
}

function byId({ store, project }: ActionContext, id: string): Task {
  const task = isId(id) ? store.tables(Tasks).find(project, Number(id.trim().replace('#', ''))) : undefined;
  if (!task) throw new UserError(`This project has no task ${id}. \`holdgate task list --all\` gives the numbers.`);
  return task;
}

function replyOf(context: ActionContext, id: number): Reply {
  const { lines, data } = replyFor(context, [byId(context, String(id))]);
  return { lines, data: data[0] };
}

function givenOrActive(context: ActionContext, id: string | undefined): Task {
  const task = id === undefined ? context.store.tables(Tasks).active(context) : byId(context, id);
  if (!task) throw new UserError('No task is active. Give the number of one in `holdgate task list`.');
  return task;
}

/** An open task of the same title is that task. */
function findOrAdd(context: ActionContext, text: string | undefined): number {
  const title = redact(flattened(checkedText('title', text, MAX_TITLE_LENGTH)));
  const tasks = context.store.tables(Tasks);
  return tasks.titled(context.project, title) ?? tasks.add(context, title, 'command');
}

export function listTasks(context: ActionContext, all: boolean = false): Reply {
  const { lines, data } = replyFor(context, context.store.tables(Tasks).list(context.project, { all }));
  return { data, lines: lines.length > 0 ? lines : [all ? 'No tasks.' : 'No open tasks.'] };
}

export const addTask = (context: ActionContext, title: string | undefined): Reply =>
  context.store.transaction(() => replyOf(context, findOrAdd(context, title)));

export const startTask = (context: ActionContext, idOrTitle: string | undefined): Reply =>
  context.store.transaction(() => {
    const id = idOrTitle && isId(idOrTitle) ? byId(context, idOrTitle).id : findOrAdd(context, idOrTitle);
    context.store.tables(Tasks).move(context, id, 'in_progress');
    return replyOf(context, id);
  });

export function finishTask(context: ActionContext, status: TaskStatus, given: string | undefined): Reply {
  const task = givenOrActive(context, given);
  if (task.status !== status) context.store.tables(Tasks).move(context, task.id, status);
  if (task.status !== status && status === 'completed') announceCompleted(context, task.title);
  return replyOf(context, task.id);
}

export function noteGotcha(context: ActionContext, text: string | undefined, given: string | undefined): Reply {
  const gotcha = redact(checkedText('gotcha', text, MAX_GOTCHA_LENGTH));
  const { id } = givenOrActive(context, given);
  context.store.tables(Tasks).addGotcha(id, gotcha);
  return replyOf(context, id);
}

/** Raises `on_task_complete` for a task that a command or a tool has completed, which no hook sees. */
function announceCompleted({ device, store, layers, world, now, session }: ActionContext, task: string): void {
  const origin = { home: device.home, env: process.env, installation: currentInstallation, world, now };
  try {
    announceTask({ agent: 'program', session_id: session, task }, layers.all, origin);
  } catch (error) {
    store.noteFailure(notify.name, messageOf(error));
  }
}
