import { homedir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import { OPENINGS } from '../../engine/violation.ts';
import type { Adapter, Delivery, Identity } from '../agent.ts';
import { lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { lenient, readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { promptDetail } from '../formats/prompt.ts';
import { inOneSpelling } from './spelling.ts';
import { outcomeOf, toolCallIn } from './tools.ts';

const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set([
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
]);

const agentHome: Adapter['agentHome'] = (env, userHome) => env.COPILOT_HOME || join(userHome, '.copilot');

function detailOf(name: string, payload: unknown, { env = {} }: Delivery): EventDetail {
  const isSubagent = Boolean(textsIn(payload, 'agent_id').agent_id);
  switch (name) {
    case 'PreToolUse':
      return { kind: 'tool_call', call: toolCallIn(payload) };
    case 'PostToolUse': {
      const call = toolCallIn(payload);
      return { kind: 'tool_result', call, ...outcomeOf(call, payload, agentHome(env, env.HOME || homedir())) };
    }
    case 'PostToolUseFailure':
      return { kind: 'tool_result', call: toolCallIn(payload), failed: true, output: textsIn(payload, 'error').error };
    case 'UserPromptSubmit': {
      // A subagent's brief and the reason for a hold arrive this way too, and no person typed those.
      const prompt = requiredText(payload, 'prompt');
      return isSubagent || prompt.startsWith(`${OPENINGS.hold} (`) ? { kind: 'other' } : promptDetail(prompt);
    }
    case 'SessionStart': {
      const { source = 'new' } = textsIn(payload, 'source');
      return { kind: 'session_start', source: source === 'new' ? 'startup' : source };
    }
    case 'Stop':
      return isSubagent ? { kind: 'other' } : lifecycleDetailOf(name, payload);

    default:
      return lifecycleDetailOf(name, payload);
  }
}

const reader = readerOf({
  name: 'copilot',
  gates: ['PreToolUse'],
  // Its hooks run in a shell, where one line from a startup file voids a question and lets the tool run.
  abilities: (name) => ({
    ask: false,
    context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
    subagents: true,
    ...(name === 'PostToolUse' && { replaces: 'text' }),
  }),
  detailOf,
});

/**
 * Every hook gets an event with the same time. So do all the calls of one batch, which have no id, and are counted by
 * how often they come through one wiring, which names itself in a variable.
 */
function identityOf(payload: unknown, event: Event): Identity | undefined {
  const { timestamp } = lenient({ timestamp: v.union([v.string(), v.number()]) }, payload);
  if (timestamp === undefined) return undefined;
  const time = new Date(timestamp).getTime();
  if (!('call' in event)) return { content: 'prompt' in event && event.prompt, id: String(time) };
  return { content: [time, event.call.tool, event.call.input], routeIn: (env) => env.HOLDGATE_WIRING };
}

function answer({ verdict, answer: reply, context, output }: Outcome, { name }: Event): object {
  const reason = verdict?.reason ?? reply;
  const added = context ? { additionalContext: context } : {};
  if (output !== undefined) return { ...added, modifiedResult: { resultType: 'success', textResultForLlm: output } };
  if (reason === undefined) return added;
  if (name !== 'PreToolUse') return { decision: 'block', reason };
  // Beside status 2 Copilot reads only these flat fields. `decision` refuses for Claude Code too, if it is ever mistaken.
  return { permissionDecision: 'deny', permissionDecisionReason: reason, decision: 'block', reason, ...added };
}

export const adapter: Adapter = {
  ...reader,
  read: (payload, delivery) => reader.read(inOneSpelling(payload, delivery.wiredFor), delivery),
  unreadable(problem, payload, delivery) {
    // A payload that is not JSON still has the event for which its hook was wired.
    return reader.unreadable(problem, inOneSpelling(payload ?? {}, delivery.wiredFor), delivery);
  },
  identityOf,
  answer,
  projectDir: (env) => env.CLAUDE_PROJECT_DIR || undefined,
  agentHome,
};
