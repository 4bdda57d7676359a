import type { SettingsOf } from '../../../schema/ops.ts';
import { display } from '../../base/unknown.ts';
import { excerpt, redact } from '../../effects/redaction/redact.ts';
import type { AgentTask, Event } from '../../engine/event.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import type { OpStore } from '../../store/store.ts';
import { expectCalls } from '../caller.ts';
import { changedAmong, fileChanges, goesAhead, isStrict, projectPath } from '../changed-files.ts';
import { type ProjectSession, projectSessionOf } from '../project.ts';
import { perEvent } from '../session-state.ts';
import { flattened, quotedLines } from '../wording.ts';
import { type ListedTask, MAX_TITLE_LENGTH, type Task, Tasks } from './tables.ts';

type Context = OpContext<SettingsOf<'task_guard'>>;

export { type ListedTask, MAX_TITLE_LENGTH };

/** Returns the task that a session works under. It may be in review or completed. */
export const activeTask = (store: OpStore, who: ProjectSession): Task | undefined => store.tables(Tasks).active(who);

export const gotchasOf = (store: OpStore, { id }: Task): string[] => store.tables(Tasks).gotchas(id);

/** Mirrors a plan's steps into the task list, and returns the titles of the open tasks that this completed. */
export function importPlanSteps(store: OpStore, who: ProjectSession, path: string, steps: ListedTask[]): string[] {
  const tasks = store.tables(Tasks);
  const open = tasks.list(who.project);
  tasks.mirror({ ...who, session: '' }, 'plan', `plan ${path}`, steps);
  return open.filter(({ id }) => tasks.find(who.project, id)?.status === 'completed').map(({ title }) => title);
}

/** A write that no task in progress covers. */
interface Uncovered {
  file: string;
  /** The active one, if it is in review or completed. */
  task: Task | undefined;
}

const uncovered = perEvent((context: Context): Uncovered | undefined => {
  if (context.event.kind !== 'tool_call' || fileChanges(context.steps()).length === 0) return undefined;
  const task = activeTask(context.services.store(), projectSessionOf(context));
  const [path] = task?.status === 'in_progress' ? [] : changedAmong(context.settings.paths, context);
  return path ? { task, file: display(projectPath(path, context.world) ?? path) } : undefined;
});

const titled = (text: string): string => excerpt(flattened(text), MAX_TITLE_LENGTH);

const listed = ({ id, title, status }: AgentTask): ListedTask => ({
  // A todo's id is its text.
  ref: redact(id),
  title: title?.trim() ? titled(title) : undefined,
  status: status === 'deleted' ? 'dropped' : status,
});

function tasksIn(event: Event): { whole: boolean; items: AgentTask[] } | undefined {
  // A `task_complete` that a program emits is only for notify's handlers, and is in no agent's list.
  if (event.kind === 'task' && event.name !== 'task_complete') return { whole: false, items: [event.task] };
  return event.kind === 'tool_result' ? event.tasks : undefined;
}

/** A session has one task list, while each of its agents has its own todos. */
function takeAgentTasks(context: Context): void {
  const { event } = context;
  const own = tasksIn(event);
  if (!own) return;
  const who = projectSessionOf(context);
  const items = own.items.map(listed);
  context.write((store) => {
    const tasks = store.tables(Tasks);
    if (own.whole) tasks.mirror(who, 'agent', `todos ${event.session} ${event.actor.id ?? ''}`, items);
    else for (const item of items) tasks.absorb(who, 'agent', `tasks ${event.session}`, item);
  });
}

function workUnderTask(context: Context, file: string): void {
  const who = projectSessionOf(context);
  context.write((store) => {
    const tasks = store.tables(Tasks);
    // Read again, so that parallel writes make one task between them.
    const id = tasks.active(who)?.id ?? tasks.add(who, titled(`Edit ${file}`), 'write');
    tasks.move(who, id, 'in_progress');
  });
}

function gotchasOfTask(context: Context): string | undefined {
  const task = activeTask(context.services.store(), projectSessionOf(context));
  const gotchas = task?.status === 'in_progress' ? gotchasOf(context.services.store(), task) : [];
  if (!task || gotchas.length === 0) return undefined;
  return `Gotchas noted on the active task, ${task.id} (${task.title}):\n${gotchas.map(quotedLines).join('\n')}`;
}

export const taskGuard: Op<Context['settings']> = {
  name: 'task_guard',
  tables: [Tasks],

  gate(context) {
    const { event, settings, services } = context;
    const write = isStrict(settings, services.env.HOLDGATE_TASK_GUARD_MODE) && uncovered(context);
    if (!write || write.task) return undefined;
    const command = `${services.command()} task`;
    // A subagent may have no shell, or nobody to answer its permission prompt.
    const viaLead = event.actor.id ? ' A task that the lead starts covers its subagents too.' : '';
    return {
      action: 'deny',
      reason: 'Files are changed under a task, and this session has none.',
      evidence: write.file,
      instead: `Run \`${command} start "What this work is"\`, or \`${command} start ID\` for one in \`${command} list\`. Then make the change.${viaLead}`,
    };
  },

  inject(context) {
    if (context.event.kind === 'subagent_start') return gotchasOfTask(context);
    const task = uncovered(context)?.task;
    if (!task) return undefined;
    const was = task.status === 'review' ? 'ready for review' : 'completed';
    return `Task ${task.id} (${task.title}) was ${was}. With this change it is in progress again, and its review is stale.`;
  },

  record(context) {
    expectCalls('task', context);
    takeAgentTasks(context);
    const file = goesAhead(context) && uncovered(context)?.file;
    if (file) workUnderTask(context, file);
  },
};
