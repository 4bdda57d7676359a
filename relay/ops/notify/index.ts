import * as v from 'valibot';
import { timePrefixedId } from '../../../schema/bytes.ts';
import { durationMs, timestamp } from '../../../schema/common.ts';
import type { NotifyHook } from '../../../schema/ops/notify.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import type { AgentTask, Event } from '../../engine/event.ts';
import type { Layer } from '../../engine/layer.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { selectOps } from '../../engine/op-selection.ts';
import type { Services } from '../../engine/services.ts';
import { localArgv, scriptPlace } from '../../host/scripts.ts';
import { sessionState } from '../session-state.ts';
import { enqueue } from './queue.ts';

const MAX_TEXT = 4000;

type Fields = Record<string, string | number | undefined>;

interface Origin extends Pick<Services, 'home' | 'env' | 'installation'> {
  /** The one whose `notify` is in force. */
  policy: CompiledPolicy;
  world: World;
  now: number;
}

function bodyOf(hook: NotifyHook, fields: Fields, { world, now }: Origin): string {
  const repo = world.repository(world.roots[0])?.name;
  const fit = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? excerpt(value, MAX_TEXT) || undefined : value;
  return `${JSON.stringify({ id: timePrefixedId(now), event: hook, ts: timestamp(now), repo, ...fields }, fit)}\n`;
}

/** Queues an event for its handlers, if it has any. */
function raise(hook: NotifyHook, fields: Fields, origin: Origin): void {
  const { home, env, world, policy } = origin;
  const settings = policy.ops.notify;
  const handlers = settings?.[hook];
  // A handler that is itself refused would otherwise raise itself for ever.
  if (!settings || !handlers?.length || env.HOLDGATE_INSIDE) return;
  enqueue(home, origin.installation(), {
    hook,
    body: bodyOf(hook, fields, origin),
    programs: handlers.flatMap(({ run }) =>
      run ? [localArgv(home, { argv: run, files: policy.files }, world.home)] : [],
    ),
    webhooks: handlers.flatMap(({ webhook }) => webhook ?? []),
    timeoutMs: durationMs(settings.timeout),
    place: scriptPlace(home, env, world, 'handler'),
  });
}

type Context = OpContext<SettingsOf<'notify'>>;

const MAX_REMEMBERED_TASKS = 500;

/** An agent reports one task's end in several events, and sends its whole todo list at each change. */
const completedTasks = sessionState('notify.completed', v.array(v.string()), []);

function tasksIn(event: Event): AgentTask[] {
  if (event.kind === 'task') return [event.task];
  return (event.kind === 'tool_result' && event.tasks?.items) || [];
}

function newlyCompleted(context: Context): AgentTask[] {
  const { event, settings } = context;
  const tasks = tasksIn(event).filter(({ status }) => status);
  if (tasks.length === 0 || !settings.on_task_complete) return [];
  // Events that a program emits are never treated as duplicates.
  if (event.name === 'task_complete') return tasks;
  const known = completedTasks.get(context);
  const completed = tasks.filter(({ status }) => status === 'completed');
  completedTasks.update(context, (ids) => {
    const others = ids.filter((id) => !tasks.some((task) => task.id === id));
    return [...others, ...completed.map(({ id }) => id)].slice(-MAX_REMEMBERED_TASKS);
  });
  return completed.filter(({ id }) => !known.includes(id));
}

function* happenings(context: Context): Generator<[NotifyHook, Fields]> {
  const { event, violations } = context;
  for (const { id, title = id } of newlyCompleted(context)) yield ['on_task_complete', { task: title }];
  if (event.kind === 'gear_stage_complete') {
    const { gear, stage, exitCode: exit_code, summary } = event;
    yield ['on_gear_stage_complete', { gear, stage, exit_code, summary }];
  }
  if (event.kind === 'gear_complete') {
    const { gear, ending: reason, iterations, summary } = event;
    yield ['on_gear_complete', { gear, reason, iterations, summary }];
  }
  if (event.kind === 'reject') yield ['on_reject', { reason: event.reason }];
  const denial = violations.find(({ action, suppressed }) => action === 'deny' && !suppressed);
  if (denial) {
    const { op, rule, layer, reason, evidence } = denial;
    const tool = 'call' in event ? event.call.tool : undefined;
    yield ['on_reject', { op, rule, layer: layer.name, tool, reason, evidence }];
  }
}

/** Raises `on_task_complete` for a task whose end no agent's event tells. */
export function announceTask(fields: Fields, layers: readonly Layer[], origin: Omit<Origin, 'policy'>): void {
  const policy = selectOps([notify], layers, origin.world)[0]?.layer.policy;
  if (policy) raise('on_task_complete', fields, { ...origin, policy });
}

export const notify: Op<SettingsOf<'notify'>> = {
  name: 'notify',
  record(context) {
    const { event, services, layer, world, now } = context;
    for (const [hook, own] of happenings(context)) {
      const fields = { agent: event.agent, session_id: event.session, ...event.within, ...own };
      context.afterCommit(() => raise(hook, fields, { ...services, policy: layer.policy, world, now }));
    }
  },
};
