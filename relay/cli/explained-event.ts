// The call or prompt that the options of `explain` describe, read as the agent's own hook event would be.
import { resolve } from 'node:path';
import * as v from 'valibot';
import { describeIssues } from '../../schema/common.ts';
import { claudeCode } from '../agents/claude-code/index.ts';
import { AGENTS } from '../agents/index.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { shellQuote } from '../base/shell-quote.ts';
import type { Event } from '../engine/event.ts';
import type { Home } from '../host/home.ts';
import { readInput } from './input.ts';

export interface CallOptions {
  read?: string;
  write?: string;
  fetch?: string;
  tool?: string;
  input?: string;
  prompt?: string;
  agent?: string;
  subagent?: string | true;
}

const orStdin = async (value: string): Promise<string> => (value === '-' ? readInput(value) : value);

function inputOf(json: string): object {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({})), json);
  if (parsed.success) return parsed.output;
  throw new UserError(`--input takes a JSON object, as in: --input '{"path": "src/a.ts"}'`);
}

async function toolCallOf(words: string[], { read, write, fetch, tool, input = '{}' }: CallOptions): Promise<object> {
  if (tool) return { tool_name: tool, tool_input: inputOf(await orStdin(input)) };
  if (read) return { tool_name: 'Read', tool_input: { file_path: resolve(read) } };
  if (write) return { tool_name: 'Write', tool_input: { file_path: resolve(write), content: '' } };
  if (fetch) return { tool_name: 'WebFetch', tool_input: { url: fetch } };
  if (words.length === 0) throw new UserError("Give a command, as in: holdgate explain -- 'git status && npm test'");
  // One argument is a whole command line. Several were already split by the user's shell, so each is quoted.
  const command = words.length === 1 ? words[0] : words.map(shellQuote).join(' ');
  return { tool_name: 'Bash', tool_input: { command } };
}

export async function explainedEvent(words: string[], options: CallOptions, home: Home): Promise<Event> {
  const { read, write, fetch, tool, input, prompt, subagent } = options;
  if (input && !tool) throw new UserError('--input needs --tool, which names the tool that gets it.');
  if ([words[0], read, write, fetch, tool, prompt].filter((given) => given !== undefined).length > 1) {
    throw new UserError('Give only one of a command, --read, --write, --fetch, --tool and --prompt.');
  }
  const agent = AGENTS.get(options.agent ?? '') ?? claudeCode;
  const actor = subagent ? { id: 'explain', ...(subagent !== true && { type: subagent }) } : {};
  // Only a tool that is named is in the agent's own terms.
  const reader = tool ? agent : claudeCode;
  const payload = prompt === undefined ? await toolCallOf(words, options) : { prompt: await orStdin(prompt) };
  const wiredFor = prompt === undefined ? reader.gates[0] : 'UserPromptSubmit';
  try {
    return { ...reader.read(payload, { wiredFor, home }), agent: agent.name, actor };
  } catch (error) {
    const cause = v.isValiError(error) ? describeIssues(error.issues) : messageOf(error);
    throw new UserError(`That is no input for ${tool ?? 'a call'} in ${agent.name}: ${cause}.`);
  }
}
