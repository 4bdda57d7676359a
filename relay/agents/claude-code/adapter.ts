import { join } from 'node:path';
import * as v from 'valibot';
import { toolCallOf } from '../../effects/tools.ts';
import type { EventDetail } from '../../engine/event.ts';
import type { Adapter, Delivery } from '../agent.ts';
import { answer, GATES, lifecycleDetailOf, TAKES_PERMISSION } from '../formats/claude-hooks.ts';
import { OptionalText, readerOf, requiredText, ToolPayload, textsIn } from '../formats/payload.ts';
import { promptDetail } from '../formats/prompt.ts';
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
      if (!prompt.startsWith('<task-notification>')) return promptDetail(prompt);
      return { kind: 'notification', subagent: notifiedSubagent(prompt) };
    }
    case 'TaskCreated':
    case 'TaskCompleted': {
      const { task_id: id, task_subject: title } = textsIn(payload, 'task_id', 'task_subject');
      const status = name === 'TaskCreated' ? 'pending' : 'completed';
      return id ? { kind: 'task', task: { id, title, status } } : { kind: 'other' };
    }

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

export const adapter: Adapter = {
  ...readerOf({
    name: 'claude-code',
    gates: GATES,
    abilities: (name) => ({
      ask: TAKES_PERMISSION.has(name),
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      subagents: true,
      // It ignores a replacement for the result of a call that failed.
      ...(name === 'PostToolUse' && { replaces: 'response' }),
    }),
    detailOf,
  }),
  answer,
  projectDir: (env) => env.CLAUDE_PROJECT_DIR || undefined,
  agentHome: (env, userHome) => env.CLAUDE_CONFIG_DIR || join(userHome, '.claude'),
};
