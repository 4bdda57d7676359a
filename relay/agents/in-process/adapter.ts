// Reads what Holdgate's own plugin sends: the events of Claude Code's hooks, with the agent's own tools.
import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import type { EventDetail, ToolOutcome } from '../../engine/event.ts';
import type { Adapter } from '../agent.ts';
import { answer, lifecycleDetailOf } from '../formats/claude-hooks.ts';
import { lenient, listIn, readerOf, requiredText, responseIn, textOf } from '../formats/payload.ts';

/** Neither agent sets a limit, so this is the one that other agents get. */
const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set(['SessionStart', 'SubagentStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse']);

const FLAGS = { failed: v.optional(v.boolean()), can_ask: v.optional(v.boolean()), can_hold: v.optional(v.boolean()) };

interface Tools {
  name: string;
  hasSubagents: boolean;
  toolCallIn(payload: unknown): ToolCall;
  detailsOf?(call: ToolCall, payload: unknown, output: string): Partial<ToolOutcome>;
}

export function pluginAdapter(tools: Tools): Omit<Adapter, 'agentHome'> {
  function detailOf(name: string, payload: unknown): EventDetail {
    switch (name) {
      case 'PreToolUse':
        return { kind: 'tool_call', call: tools.toolCallIn(payload) };
      case 'PostToolUse': {
        const call = tools.toolCallIn(payload);
        const response = responseIn(payload);
        const output = textOf(response);
        const { failed = false } = lenient(FLAGS, payload);
        return { kind: 'tool_result', call, failed, output, response, ...tools.detailsOf?.(call, payload, output) };
      }
      case 'UserPromptSubmit': {
        const mentions = listIn(payload, 'attached').filter((path) => typeof path === 'string');
        return { kind: 'prompt', prompt: requiredText(payload, 'prompt'), ...(mentions.length > 0 && { mentions }) };
      }
      default:
        return lifecycleDetailOf(name, payload);
    }
  }
  const reader = readerOf({
    name: tools.name,
    gates: ['PreToolUse'],
    abilities: (name) => ({
      ask: false,
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      subagents: tools.hasSubagents,
      ...(name === 'PostToolUse' && { replaces: 'response' }),
    }),
    detailOf,
  });
  return {
    ...reader,
    read(payload, delivery) {
      const event = reader.read(payload, delivery);
      // Only the plugin can tell whether anyone is there to be asked, and whether the agent will go on after a stop.
      const { can_ask: ask = false, can_hold: holds } = lenient(FLAGS, payload);
      return { ...event, abilities: { ...event.abilities, ask, holds } };
    },
    answer,
    projectDir: () => undefined,
  };
}
