import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import type { Adapter, Delivery } from '../agent.ts';
import { lenient, listIn, readerOf, textsIn } from '../formats/payload.ts';
import { type Folders, REFUSED_INPUT, refusalOf } from './refusal.ts';
import { outcomeOf, toolCallOf } from './tools.ts';

const CONTEXT_LIMIT = 10_000;

/** The name of each hook's file, by the name that its payload gives. */
export const EVENTS: ReadonlyMap<string | undefined, string> = new Map([
  ['agent_start', 'TaskStart'],
  ['agent_resume', 'TaskResume'],
  ['tool_call', 'PreToolUse'],
  ['tool_result', 'PostToolUse'],
  ['agent_end', 'TaskComplete'],
  ['session_shutdown', 'SessionShutdown'],
]);

const STARTS = new Set(['TaskStart', 'TaskResume']);

const partOf = (payload: unknown, name: string): unknown => lenient({ [name]: v.unknown() }, payload)[name];

function detailOf(name: string, payload: unknown): EventDetail {
  const { agent_id: id } = textsIn(payload, 'agent_id');
  switch (name) {
    case 'PreToolUse':
      return { kind: 'tool_call', call: toolCallOf(partOf(payload, 'tool_call')) };
    case 'PostToolUse': {
      const record = partOf(payload, 'tool_result');
      if (isDeepStrictEqual(partOf(record, 'input'), REFUSED_INPUT)) return { kind: 'other' };
      return { kind: 'tool_result', call: toolCallOf(record), ...outcomeOf(record) };
    }
    case 'TaskStart':
    case 'TaskResume':
      return id
        ? { kind: 'subagent_start' }
        : { kind: 'session_start', source: name === 'TaskStart' ? 'startup' : 'resume' };
    case 'TaskComplete': {
      const { outputText: text } = textsIn(partOf(payload, 'turn'), 'outputText');
      return id ? { kind: 'subagent_stop', subagent: { id, result: text } } : { kind: 'stop', lastMessage: text };
    }
    case 'SessionShutdown':
      return id ? { kind: 'other' } : { kind: 'session_end' };
    default:
      return { kind: 'other' };
  }
}

const reader = readerOf({
  name: 'cline',
  gates: ['PreToolUse'],
  // Cline waits only for the hooks before and after a tool.
  abilities: (name) => ({
    ask: false,
    context: STARTS.has(name) || name.endsWith('ToolUse') ? CONTEXT_LIMIT : 0,
    lateContext: name !== 'PreToolUse',
    isUnheard: STARTS.has(name),
    subagents: true,
    holds: false,
  }),
  detailOf,
});

/** The lead has an `agent_id` too, so only a parent marks a subagent. */
function withCommonFields(payload: unknown): object {
  const given = textsIn(payload, 'hookName', 'taskId', 'agent_id', 'parent_agent_id');
  return {
    ...(payload as object),
    hook_event_name: EVENTS.get(given.hookName) ?? given.hookName,
    session_id: textsIn(partOf(payload, 'sessionContext'), 'rootSessionId').rootSessionId ?? given.taskId,
    cwd: listIn(payload, 'workspaceRoots')[0],
    agent_id: given.parent_agent_id && given.agent_id,
    tool_use_id: textsIn(partOf(payload, 'tool_call') ?? partOf(payload, 'tool_result'), 'id').id,
  };
}

const agentHome: Adapter['agentHome'] = (env, userHome) => env.CLINE_DIR?.trim() || join(userHome, '.cline');

/** Where the sender of each event keeps its hooks. They are looked at only for a refusal. */
const senders = new WeakMap<Event, Folders>();

function read(payload: unknown, delivery: Delivery): Event {
  const event = reader.read(withCommonFields(payload), delivery);
  const { env = {} } = delivery;
  if (env.HOME && event.cwd) {
    senders.set(event, { userHome: env.HOME, clineHome: agentHome(env, env.HOME), project: event.cwd });
  }
  return event;
}

/** Cline has no field for a notice, so the model is given it to pass on. */
function answer({ verdict, context, notice }: Outcome, event: Event): object {
  const text = [verdict?.reason ?? context, notice].filter(Boolean).join('\n\n');
  if (verdict) return refusalOf(text, 'call' in event ? event.call.tool : undefined, senders.get(event));
  return text ? { contextModification: text } : {};
}

export const adapter: Adapter = {
  ...reader,
  read,
  unreadable: (problem, payload, delivery) => reader.unreadable(problem, withCommonFields(payload), delivery),
  // Cline gives the very same payload, with its time, to the user's hook and the project's.
  identityOf(payload, event) {
    const { timestamp } = textsIn(payload, 'timestamp');
    const content = 'call' in event ? [event.toolUseId, event.call.tool, event.call.input] : null;
    return timestamp ? { content, id: timestamp } : undefined;
  },
  answer,
  projectDir: () => undefined,
  agentHome,
};
