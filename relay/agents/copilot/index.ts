// Copilot CLI runs the hooks in a project's Claude Code settings, with events and answers of its own.

import { join } from 'node:path';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import { OPENINGS } from '../../engine/violation.ts';
import type { Agent } from '../agent.ts';
import { lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { promptDetail } from '../formats/prompt.ts';
import { outcomeOf, toolCallIn } from './tools.ts';

const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set(['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse']);

/**
 * Copilot stamps every event with the time, and names a transcript only at a stop, where Claude Code always names one.
 * Its COPILOT_CLI variable would not do, since a Claude Code that was started from Copilot's shell inherits it.
 */
const isFromCopilot = (payload: unknown): boolean =>
  typeof payload === 'object' &&
  payload !== null &&
  'timestamp' in payload &&
  ('stop_reason' in payload || !('transcript_path' in payload));

function detailOf(name: string, payload: unknown): EventDetail {
  const isSubagent = Boolean(textsIn(payload, 'agent_id').agent_id);
  switch (name) {
    case 'PreToolUse':
      return { kind: 'tool_call', call: toolCallIn(payload) };
    case 'PostToolUse': {
      const call = toolCallIn(payload);
      return { kind: 'tool_result', call, ...outcomeOf(call, payload) };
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

/** A subagent has a session id of its own, and SubagentStart has neither the usual id nor a name. */
function withCommonFields(payload: unknown): object {
  const { parent_agent_id, session_id, agentName } = textsIn(payload, 'parent_agent_id', 'session_id', 'agentName');
  return {
    ...(agentName !== undefined && { hook_event_name: 'SubagentStart' }),
    ...(payload as object),
    session_id: parent_agent_id ?? session_id,
  };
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

export const copilot: Agent = {
  ...reader,
  read: (payload, delivery) => reader.read(withCommonFields(payload), delivery),
  answer,
  projectDir: (env) => env.CLAUDE_PROJECT_DIR || undefined,
  agentHome: (_env, userHome) => join(userHome, '.copilot'),
  guest: { of: ['claude-code'], sent: isFromCopilot },
  variables: { perCall: ['CLAUDE_PROJECT_DIR'] },
};
