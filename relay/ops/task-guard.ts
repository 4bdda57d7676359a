import type { SettingsOf } from '../../schema/ops.ts';
import { expectCalls } from '../coordination/caller.ts';
import { changedAmong, goesAhead, isStrict } from '../coordination/guards.ts';
import { activeTask, handOf } from '../coordination/project.ts';
import { flattened, quotedLines } from '../coordination/wording.ts';
import { display } from '../effects/step.ts';
import type { AgentTask, Event } from '../engine/event.ts';
import type { Op, OpContext } from '../engine/op.ts';
import { excerpt } from '../engine/redact.ts';
import { type ListedTask, MAX_TITLE_LENGTH } from '../store/tasks.ts';
import { projectPath } from './changed-files.ts';

type Context = OpContext<SettingsOf<'task_guard'>>;

function fileToWrite(context: Context): string | undefined {
  if (context.event.kind !== 'tool_call') return undefined;
  const [path] = changedAmong(context.settings.paths, context);
  return path && display(projectPath(path, context.world) ?? path);
}

const titled = (text: string): string => excerpt(flattened(text), MAX_TITLE_LENGTH);

const listed = ({ id, title, status }: AgentTask): ListedTask => ({
  ref: id,
  title: title?.trim() ? titled(title) : undefined,
  status: status === 'deleted' ? 'dropped' : status,
});

function tasksIn(event: Event): { whole: boolean; items: AgentTask[] } | undefined {
  // What a program emits is news for handlers. It belongs to no agent's list.
  if (event.kind === 'task' && event.name !== 'task_complete') return { whole: false, items: [event.task] };
  return event.kind === 'tool_result' ? event.tasks : undefined;
}

/** A session has one task list, while each of its agents has its own todos. */
function takeAgentTasks(context: Context): void {
  const { event } = context;
  const own = tasksIn(event);
  if (!own) return;
  const hand = handOf(context);
  const items = own.items.map(listed);
  context.write(({ tasks }) => {
    if (own.whole) tasks.mirror(hand, 'agent', `todos ${event.session} ${event.actor.id ?? ''}`, items);
    else for (const item of items) tasks.absorb(hand, 'agent', `tasks ${event.session}`, item);
  });
}

function workUnderTask(context: Context, file: string): void {
  if (activeTask(context)?.status === 'in_progress') return;
  const hand = handOf(context);
  context.write(({ tasks }) => {
    // Read again, so that parallel writes make one task between them.
    const id = tasks.active(hand)?.id ?? tasks.add(hand, titled(`Edit ${file}`), 'write');
    tasks.move(hand, id, 'in_progress');
  });
}

function gotchasOfTask(context: Context): string | undefined {
  const task = activeTask(context);
  const gotchas = task?.status === 'in_progress' ? context.services.store().tasks.gotchas(task.id) : [];
  if (!task || gotchas.length === 0) return undefined;
  return `Gotchas noted on the active task, ${task.id} (${task.title}):\n${gotchas.map(quotedLines).join('\n')}`;
}

export const taskGuard: Op<Context['settings']> = {
  name: 'task_guard',

  gate(context) {
    const { settings, services } = context;
    const file = isStrict(settings, services.env.HOLDGATE_TASK_GUARD_MODE) && fileToWrite(context);
    if (!file || activeTask(context)) return undefined;
    const command = `${services.command()} task`;
    return {
      action: 'deny',
      reason: 'Files are changed under a task, and this session has none.',
      evidence: file,
      instead: `Run \`${command} start "What this work is"\`, or \`${command} start ID\` for one in \`${command} list\`. Then make the change.`,
    };
  },

  inject(context) {
    if (context.event.kind === 'subagent_start') return gotchasOfTask(context);
    const task = fileToWrite(context) && activeTask(context);
    if (!task || task.status === 'in_progress') return undefined;
    const was = task.status === 'review' ? 'ready for review' : 'completed';
    return `Task ${task.id} (${task.title}) was ${was}. With this change it is in progress again, and its review is stale.`;
  },

  record(context) {
    expectCalls('task', context);
    takeAgentTasks(context);
    const file = goesAhead(context) && fileToWrite(context);
    if (file) workUnderTask(context, file);
  },
};
