import { join } from 'node:path';
import * as v from 'valibot';
import { toolCallOf } from '../../effects/tools.ts';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import type { Adapter, Delivery } from '../agent.ts';
import { copilot, isFromCopilot } from '../copilot/adapter.ts';
import { lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { OptionalText, readerOf, requiredText, ToolPayload, textsIn } from '../formats/payload.ts';
import { whyHooksWouldStop } from './live-change.ts';
import { notifiedSubagent, outcomeOf } from './results.ts';

/** Past this, the model gets only a preview. */
const CONTEXT_LIMIT = 10_000;

/** Stop takes context too, but then the model goes on working, so it is not offered there. */
const TAKES_CONTEXT = new Set([
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
]);

/** A shell command inside a slash command fires the second and not the first. */
const GATES = ['PreToolUse', 'PreSkillShellCommand'] as const;
const TAKES_PERMISSION = new Set<string>(GATES);

function callIn(payload: unknown): ReturnType<typeof toolCallOf> {
  const { tool_name, tool_input } = v.parse(ToolPayload, payload);
  return toolCallOf(tool_name, tool_input);
}

function detailOf(name: string, payload: unknown, { home }: Delivery): EventDetail {
  if (TAKES_PERMISSION.has(name)) return { kind: 'tool_call', call: callIn(payload) };
  switch (name) {
    case 'PostToolUse':
    case 'PostToolUseFailure': {
      const call = callIn(payload);
      return { kind: 'tool_result', call, ...outcomeOf(call, payload, name === 'PostToolUseFailure') };
    }
    case 'UserPromptSubmit': {
      const prompt = requiredText(payload, 'prompt');
      if (!prompt.startsWith('<task-notification>')) return { kind: 'prompt', prompt };
      return { kind: 'notification', subagent: notifiedSubagent(prompt) };
    }
    case 'TaskCreated':
    case 'TaskCompleted': {
      const { task_id: id, task_subject: title } = textsIn(payload, 'task_id', 'task_subject');
      const status = name === 'TaskCreated' ? 'pending' : 'completed';
      return id ? { kind: 'task', task: { id, title, status } } : { kind: 'other' };
    }
    case 'PreCompact':
      return { kind: 'pre_compact' };
    case 'PostCompact':
      return { kind: 'post_compact', summary: textsIn(payload, 'compact_summary').compact_summary };
    case 'ConfigChange': {
      const { file_path, source } = v.parse(v.object({ file_path: OptionalText, source: OptionalText }), payload);
      const hooks_off = file_path && source?.endsWith('_settings') && whyHooksWouldStop(file_path, home);
      if (!hooks_off) return { kind: 'other' };
      return { kind: 'tool_call', call: { tool: name, input: { file_path, hooks_off }, actions: [] } };
    }
    default:
      return lifecycleDetailOf(name, payload);
  }
}

/** One wrong or null field voids the whole answer and lets the tool run, so each event gets only its own. */
function answer({ verdict, answer: reply, context, notice }: Outcome, { name }: Event): object {
  const general: Record<string, unknown> = notice ? { systemMessage: notice } : {};
  const specific: Record<string, unknown> = context ? { additionalContext: context } : {};
  if (verdict && TAKES_PERMISSION.has(name)) {
    specific.permissionDecision = verdict.action === 'ask' ? 'ask' : 'deny';
    specific.permissionDecisionReason = verdict.reason;
  } else if (verdict || reply !== undefined) {
    general.decision = 'block';
    general.reason = verdict?.reason ?? reply;
    if (!verdict) specific.suppressOriginalPrompt = true;
  }
  if (Object.keys(specific).length > 0) general.hookSpecificOutput = { hookEventName: name, ...specific };
  return general;
}

export const claudeCode: Adapter = {
  ...readerOf({
    name: 'claude-code',
    gates: GATES,
    abilities: (name) => ({
      ask: TAKES_PERMISSION.has(name),
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      subagents: true,
    }),
    detailOf,
  }),
  guestOf: (payload) => (isFromCopilot(payload) ? copilot : undefined),
  answer,
  projectDir: (env) => env.CLAUDE_PROJECT_DIR || undefined,
  agentHome: (env, userHome) => env.CLAUDE_CONFIG_DIR || join(userHome, '.claude'),
};
