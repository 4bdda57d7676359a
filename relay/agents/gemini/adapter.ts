import { join } from 'node:path';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import { OPENINGS } from '../../engine/violation.ts';
import type { Adapter } from '../agent.ts';
import { isContinued, readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { promptDetail } from '../formats/prompt.ts';
import { textInPlaceOfResult } from '../formats/replaced-output.ts';
import { outcomeOf, toolCallIn } from './tools.ts';

/** Gemini sets no limit, so this is the one that other agents get. */
const CONTEXT_LIMIT = 10_000;

const TAKES_CONTEXT = new Set(['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool']);

/** Without a terminal, what SessionStart added is put in front of the prompt, with its own `<` escaped. */
const ADDED_CONTEXT = /^<hook_context>[^<]*<\/hook_context>\s*/;

/** When the shell has printed something first, Gemini takes the hook's whole output for the reason. */
const HOLD = new RegExp(String.raw`(?:^|\{"decision":"deny","reason":")${OPENINGS.hold} \(`);

function detailOf(name: string, payload: unknown): EventDetail {
  switch (name) {
    case 'BeforeTool':
      return { kind: 'tool_call', call: toolCallIn(payload) };
    case 'AfterTool': {
      const call = toolCallIn(payload);
      return { kind: 'tool_result', call, ...outcomeOf(call, payload) };
    }
    case 'BeforeAgent': {
      const prompt = requiredText(payload, 'prompt').replace(ADDED_CONTEXT, '');
      // The reason for a hold comes back as a prompt, in what is still the same turn.
      return HOLD.test(prompt) ? { kind: 'other' } : promptDetail(prompt);
    }
    case 'AfterAgent': {
      const lastMessage = textsIn(payload, 'prompt_response').prompt_response;
      return { kind: 'stop', continued: isContinued(payload), lastMessage };
    }
    case 'SessionStart':
      return { kind: 'session_start', source: textsIn(payload, 'source').source ?? 'startup' };
    case 'SessionEnd':
      return { kind: 'session_end' };
    // PreCompress is ignored, because it fires before every request to the model, compressed or not.
    default:
      return { kind: 'other' };
  }
}

function answer({ verdict, answer: reply, context, notice, output }: Outcome, event: Event): object {
  const { name } = event;
  const reason = verdict?.reason ?? reply ?? textInPlaceOfResult({ output, context }, event);
  return {
    ...(reason !== undefined && { decision: 'deny', reason }),
    // For a blocked prompt, Gemini shows this message in place of the reason.
    ...(notice && { systemMessage: reason && name === 'BeforeAgent' ? `${reason}\n${notice}` : notice }),
    ...(context && { hookSpecificOutput: { hookEventName: name, additionalContext: context } }),
  };
}

export const adapter: Adapter = {
  ...readerOf({
    name: 'gemini',
    gates: ['BeforeTool'],
    // A hook cannot tell whether anyone is there to be asked.
    abilities: (name) => ({
      ask: false,
      context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0,
      lateContext: true,
      ...(name === 'AfterTool' && { replaces: 'text' }),
    }),
    detailOf,
  }),
  answer,
  projectDir: (env) => env.GEMINI_PROJECT_DIR || undefined,
  agentHome: (env, userHome) => join(env.GEMINI_CLI_HOME || userHome, '.gemini'),
};
