import * as v from 'valibot';
import { type EventDetail, GEAR_ENDINGS } from '../../engine/event.ts';
import { folded, genericCallOf } from './tools.ts';

/** Many languages write a missing value as null or as empty text. */
export const OptionalText = v.pipe(
  v.nullish(v.string()),
  v.transform((text) => text || undefined),
);

const Name = v.pipe(v.string(), v.nonEmpty());
const OptionalCount = v.pipe(
  v.nullish(v.pipe(v.number(), v.safeInteger())),
  v.transform((count) => count ?? undefined),
);

const Fields = v.pipe(
  v.unknown(),
  v.check((input) => !Array.isArray(input)),
  v.record(v.string(), v.unknown()),
);

/** Model APIs hand a tool's arguments over as JSON text. */
const ToolInput = v.nullish(v.union([Fields, v.pipe(v.string(), v.parseJson(), Fields)]), {});

function callIn(payload: unknown): ReturnType<typeof genericCallOf> {
  const { tool_name, tool_input } = v.parse(v.object({ tool_name: OptionalText, tool_input: ToolInput }), payload);
  return genericCallOf(tool_name, tool_input);
}

const reading =
  <Entries extends v.ObjectEntries>(
    entries: Entries,
    make: (fields: v.InferOutput<v.ObjectSchema<Entries, undefined>>, payload: unknown) => EventDetail,
  ) =>
  (payload: unknown): EventDetail =>
    make(v.parse(v.object(entries), payload), payload);

const Flag = v.nullish(v.boolean(), false);

const READERS = {
  tool_call: (payload) => ({ kind: 'tool_call', call: callIn(payload) }),
  tool_result: reading({ failed: Flag, output: OptionalText }, (fields, payload) => ({
    kind: 'tool_result',
    call: callIn(payload),
    ...fields,
  })),
  prompt: reading({ prompt: OptionalText }, ({ prompt = '' }) => ({ kind: 'prompt', prompt })),
  session_start: reading({ source: OptionalText }, ({ source = 'startup' }) => ({ kind: 'session_start', source })),
  session_end: () => ({ kind: 'session_end' }),
  stop: reading({ continued: Flag, last_message: OptionalText }, ({ continued, last_message }) => ({
    kind: 'stop',
    continued,
    lastMessage: last_message,
  })),
  subagent_start: () => ({ kind: 'subagent_start' }),
  subagent_stop: reading(
    { agent_id: OptionalText, agent_type: OptionalText, task: OptionalText, summary: OptionalText },
    ({ agent_id: id, agent_type: type, task, summary: result }) => ({
      kind: 'subagent_stop',
      subagent: { id, type, task, result },
    }),
  ),
  pre_compact: () => ({ kind: 'pre_compact' }),
  post_compact: reading({ summary: OptionalText }, ({ summary }) => ({ kind: 'post_compact', summary })),
  task_complete: reading({ task: Name }, ({ task }) => ({
    kind: 'task',
    task: { id: task, title: task, status: 'completed' },
  })),
  gear_stage_complete: reading(
    { gear: Name, stage: Name, exit_code: OptionalCount, summary: OptionalText },
    ({ exit_code: exitCode, ...fields }) => ({ kind: 'gear_stage_complete', exitCode, ...fields }),
  ),
  gear_complete: reading(
    { gear: Name, reason: v.picklist(GEAR_ENDINGS), iterations: OptionalCount, summary: OptionalText },
    ({ reason: ending, ...fields }) => ({ kind: 'gear_complete', ending, ...fields }),
  ),
  reject: reading({ reason: Name }, ({ reason }) => ({ kind: 'reject', reason })),
} satisfies Record<string, (payload: unknown) => EventDetail>;

export type EventName = keyof typeof READERS;

const NAMES = new Map<string, EventName>([
  ...(Object.keys(READERS) as EventName[]).map((name) => [folded(name), name] as const),
  ['pretooluse', 'tool_call'],
  ['posttooluse', 'tool_result'],
  ['userpromptsubmit', 'prompt'],
  ['taskcompleted', 'task_complete'],
]);

/** In any letter case, and also by the name that Claude Code gives it. */
export const eventNamed = (spelling: string): EventName | undefined => NAMES.get(folded(spelling));

export const detailOf = (name: EventName, payload: unknown): EventDetail => READERS[name](payload);
