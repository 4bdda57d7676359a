// Qwen Code has Claude Code's events and answers, with tools of its own.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import { OPENINGS } from '../../engine/violation.ts';
import type { Adapter, Delivery } from '../agent.ts';
import { answer as claudeAnswer, lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { promptDetail } from '../formats/prompt.ts';
import { textInPlaceOfResult } from '../formats/replaced-output.ts';
import { outcomeOf, toolCallIn } from './tools.ts';

/** Qwen sets no limit, so this is the one that other agents get. */
const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set([
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
]);

/** What Qwen itself puts before a prompt, and the files that it attaches after it. */
const REMINDERS = /^(?:\s*<system-reminder>.*?<\/system-reminder>)+/s;
const ATTACHED = /\n--- Content from referenced files ---.*\n--- End of content ---/s;

/**
 * The event also fires with each tool result and with the reason for a hold. `submitted_prompt` marks a person's
 * prompt, but one from the history or typed in Vim mode lacks it, and pasted text is only in `prompt`.
 */
function promptIn(payload: unknown): EventDetail {
  const { submitted_prompt: typed, agent_id } = textsIn(payload, 'submitted_prompt', 'agent_id');
  const sent = requiredText(payload, 'prompt');
  const own = sent.replace(REMINDERS, '').replace(ATTACHED, '').trim();
  if (agent_id || (typed === undefined && (own === '' || own.startsWith(`${OPENINGS.hold} (`))))
    return { kind: 'other' };
  // What a person typed is judged even when it looks like one of Qwen's additions.
  return promptDetail(typed && (own === '' || REMINDERS.test(typed) || ATTACHED.test(typed)) ? sent : own);
}

const agentHome: Adapter['agentHome'] = (env, userHome) =>
  env.QWEN_HOME?.replace(/^~(?=\/|$)/, () => userHome) || join(userHome, '.qwen');

function detailOf(name: string, payload: unknown, { env = {} }: Delivery): EventDetail {
  switch (name) {
    case 'PreToolUse':
      return { kind: 'tool_call', call: toolCallIn(payload) };
    case 'PostToolUse': {
      const call = toolCallIn(payload);
      const plan = `plans/${textsIn(payload, 'session_id').session_id}.md`;
      return {
        kind: 'tool_result',
        call,
        ...outcomeOf(call, payload, join(agentHome(env, env.HOME || homedir()), plan)),
      };
    }
    case 'PostToolUseFailure':
      return { kind: 'tool_result', call: toolCallIn(payload), failed: true, output: textsIn(payload, 'error').error };
    case 'UserPromptSubmit':
      return promptIn(payload);
    case 'PostCompact':
      return { kind: 'post_compact', summary: textsIn(payload, 'compact_summary').compact_summary };
    default:
      return lifecycleDetailOf(name, payload);
  }
}

/** After a call, `continue: false` only puts `stopReason` in the place of the result, and the model goes on. */
function answer({ output, ...outcome }: Outcome, event: Event): object {
  const stopReason = textInPlaceOfResult({ output, context: outcome.context }, event);
  if (stopReason === undefined) return claudeAnswer(outcome, event);
  return { continue: false, stopReason, ...(outcome.notice && { systemMessage: outcome.notice }) };
}

export const adapter: Adapter = {
  ...readerOf({
    name: 'qwen',
    gates: ['PreToolUse'],
    abilities: (name) => ({
      ask: name === 'PreToolUse',
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      lateContext: true,
      subagents: true,
      ...(name === 'PostToolUse' && { replaces: 'text' }),
    }),
    detailOf,
  }),
  answer,
  projectDir: (env) => env.QWEN_PROJECT_DIR || undefined,
  agentHome,
};
