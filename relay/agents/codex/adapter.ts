import { join } from 'node:path';
import * as v from 'valibot';
import type { EventDetail } from '../../engine/event.ts';
import type { Adapter } from '../agent.ts';
import { answer as claudeAnswer, lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { readerOf, requiredText, ToolPayload, textsIn } from '../formats/payload.ts';
import { textInPlaceOfResult } from '../formats/replaced-output.ts';
import { outcomeOf, toolCallOf } from './tools.ts';

/** Codex moves context of more than about 2,500 tokens to a file. */
const CONTEXT_LIMIT = 8000;

const TAKES_CONTEXT = new Set(['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'SubagentStart']);

function detailOf(name: string, payload: unknown): EventDetail {
  switch (name) {
    case 'PreToolUse':
    case 'PostToolUse': {
      const { tool_name, tool_input } = v.parse(ToolPayload, payload);
      const call = toolCallOf(tool_name, tool_input);
      if (name === 'PreToolUse') return { kind: 'tool_call', call };
      return { kind: 'tool_result', call, ...outcomeOf(call, payload) };
    }
    case 'UserPromptSubmit':
      // A subagent's brief arrives this way too, and no person typed that.
      if (textsIn(payload, 'agent_id').agent_id) return { kind: 'other' };
      return { kind: 'prompt', prompt: requiredText(payload, 'prompt') };

    case 'PostCompact':
      return { kind: 'post_compact' };
    default:
      return lifecycleDetailOf(name, payload);
  }
}

export const adapter: Adapter = {
  ...readerOf({
    name: 'codex',
    gates: ['PreToolUse'],
    // Codex runs the tool when a hook tells it to ask.
    abilities: (name) => ({
      ask: false,
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      subagents: true,
      ...(name === 'PostToolUse' && { replaces: 'text' }),
    }),
    detailOf,
  }),
  /** Claude Code's format, but a key that Codex does not know voids the answer, as `suppressOriginalPrompt` would. */
  answer: ({ answer, output, ...outcome }, event) => {
    const reason = answer ?? textInPlaceOfResult({ output }, event);
    return claudeAnswer(reason === undefined ? outcome : { ...outcome, verdict: { action: 'deny', reason } }, event);
  },
  // The event's `cwd` follows a command's `workdir`, but the hook itself runs where the session started.
  projectDir: (env) => env.PWD || undefined,
  agentHome: (env, userHome) => env.CODEX_HOME || join(userHome, '.codex'),
};
