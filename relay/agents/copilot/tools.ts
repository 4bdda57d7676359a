import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { lenient, patchActions, requiredText, textsIn } from '../formats/payload.ts';

type Input = Record<string, unknown>;

/** The input of `apply_patch` is the bare patch. */
const CallPayload = v.object({
  tool_name: v.string(),
  tool_input: v.nullish(v.union([v.string(), v.looseObject({})]), {}),
});

const Search = v.object({ paths: v.nullish(v.union([v.string(), v.array(v.string())])) });

const read = (input: Input): Action[] => [{ kind: 'read', path: requiredText(input, 'path') }];

function write(input: Input): Action[] {
  const { file_text, new_str } = textsIn(input, 'file_text', 'new_str');
  return [{ kind: 'write', path: requiredText(input, 'path'), content: file_text ?? new_str ?? '' }];
}

/** Some models get a patch tool, and some get one editor that also views files. Both are reported as Edit. */
function edit(input: Input): Action[] {
  if ('path' in input) return input.command === 'view' ? read(input) : write(input);
  const { input: wrapped, patch } = textsIn(input, 'input', 'patch');
  return patchActions(wrapped ?? patch ?? requiredText(input, 'command'));
}

function search(input: Input): Action[] {
  const { path, glob } = textsIn(input, 'path', 'glob');
  const named = [v.parse(Search, input).paths ?? [], path ?? []].flat();
  return (named.length > 0 ? named : ['.']).map((one) => ({
    kind: 'search',
    path: one || '.',
    glob: glob || undefined,
  }));
}

/** Copilot reports its tools under Claude Code's names, but with its own arguments. */
const TOOLS = new Map<string, (input: Input) => Action[]>(
  Object.entries({
    Bash: (input) => [{ kind: 'shell', shell: 'bash', command: requiredText(input, 'command') }],
    Read: read,
    Write: write,
    Edit: edit,
    Grep: search,
    WebFetch: (input) => [{ kind: 'fetch', url: requiredText(input, 'url') }],
  } satisfies Record<string, (input: Input) => Action[]>),
);

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: tool, tool_input: given } = v.parse(CallPayload, payload);
  const input = typeof given === 'string' ? { command: given } : given;
  // A patch can create a file too, so a rule about Write holds for it, as it does in Codex.
  const aliases = tool === 'Edit' && !('path' in input) ? ['apply_patch', 'Write'] : undefined;
  return { tool, aliases, input, actions: TOOLS.get(tool)?.(input) ?? [] };
}

export function outcomeOf({ tool }: ToolCall, payload: unknown): ToolOutcome {
  const response = lenient({ tool_result: v.unknown() }, payload).tool_result;
  const { text_result_for_llm: output = '' } = textsIn(response, 'text_result_for_llm');
  if (tool !== 'Bash') return { failed: false, output, response };
  // A command that fails is still reported as a success, and only the last line of its text tells.
  const code = /exit code (\d+)>\s*$/.exec(output)?.[1];
  return { failed: code !== undefined && code !== '0', unfinished: code === undefined, output, response };
}
