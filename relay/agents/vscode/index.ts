// Copilot in VS Code has no wiring of its own. It runs Copilot CLI's hooks and Claude Code's.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import type { Agent } from '../agent.ts';
import { inSnakeCase } from '../copilot/spelling.ts';
import { answer as claudeAnswer, lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { isObject } from '../formats/settings-file.ts';
import { isFromVsCode } from './sender.ts';
import { outcomeOf, toolCallIn } from './tools.ts';

/** VS Code states no limit, so this is the one that other agents get. */
const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set(['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'SubagentStart']);

function detailOf(name: string, payload: unknown): EventDetail {
  switch (name) {
    case 'PreToolUse':
      return { kind: 'tool_call', call: toolCallIn(payload) };
    case 'PostToolUse': {
      const call = toolCallIn(payload);
      return { kind: 'tool_result', call, ...outcomeOf(call, payload) };
    }
    case 'UserPromptSubmit':
      return { kind: 'prompt', prompt: requiredText(payload, 'prompt') };
    case 'SessionStart':
      return { kind: 'session_start', source: 'startup' };
    default:
      return lifecycleDetailOf(name, payload);
  }
}

const reader = readerOf({
  name: 'vscode',
  gates: ['PreToolUse'],
  abilities: (name) => ({ ask: name === 'PreToolUse', context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0 }),
  detailOf,
});

/** It takes Claude Code's answers, except that a stop is held in the nested part. */
function answer(outcome: Outcome, event: Event): object {
  const { verdict } = outcome;
  const general = claudeAnswer(outcome, event);
  if (verdict?.action !== 'hold') return general;
  return { ...general, hookSpecificOutput: { hookEventName: event.name, decision: 'block', reason: verdict.reason } };
}

/** Its first versions spelt the common fields in camelCase. */
const spelt = (payload: unknown): unknown => (isObject(payload) ? inSnakeCase(payload) : payload);

export const vscode: Agent = {
  ...reader,
  read: (payload, delivery) => reader.read(spelt(payload), delivery),
  // Every hook gets an event with the same time.
  identityOf(payload, event) {
    const { timestamp } = textsIn(payload, 'timestamp');
    return { content: [timestamp, 'call' in event && event.call.input], id: event.toolUseId ?? timestamp };
  },
  answer,
  projectDir: () => undefined,
  agentHome: (_env, userHome) => join(userHome, '.copilot'),
  guest: { of: ['copilot', 'claude-code'], sent: isFromVsCode },
  unproven: {
    title: 'Copilot in VS Code',
    isFound: ({ userHome }) =>
      ['.vscode', '.vscode-insiders', '.vscode-server'].some((one) => existsSync(join(userHome, one))),
  },
  variables: { shell: ['SHELL'], markers: ['COPILOT_AGENT'] },
};
