import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { lenient, listIn, patchActions, textsIn } from '../formats/payload.ts';
import { callOf, type Input, newTextIn, pathsIn, type Tool, textsNamed } from '../formats/tool-table.ts';

/** Cline takes one item or a list, bare or under any of several names. A bare one is kept under `input`. */
function itemsIn(input: Input, ...lists: string[]): unknown[] {
  const listed = [...lists, 'input'].flatMap((name) => input[name] ?? []);
  return [...listed, input];
}

/** The items that have one of the fields, or are text. With none, reading the input itself names what is missing. */
function itemsWith(input: Input, lists: string[], fields: string[]): unknown[] {
  const says = (item: unknown): boolean =>
    typeof item === 'string' || Object.values(textsIn(item, ...fields)).some((text) => text !== undefined);
  const items = itemsIn(input, ...lists).filter(says);
  return items.length > 0 ? items : [input];
}

/** A command with `args` is a program that no shell reads. */
function commandActions(item: unknown): Action[] {
  const commands = typeof item === 'string' ? [item] : textsNamed(item, 'command', 'cmd');
  const args = listIn(item, 'args').map(String);
  return commands.map((command) =>
    args.length > 0 ? { kind: 'run', words: [command, ...args] } : { kind: 'shell', shell: 'bash', command },
  );
}

const run = (input: Input): Action[] => itemsWith(input, ['commands'], ['command', 'cmd']).flatMap(commandActions);

const read = (input: Input): Action[] =>
  itemsWith(input, ['files', 'paths', 'file_paths'], ['path', 'file_path', 'filePath'])
    .flatMap((item) => (typeof item === 'string' ? item : pathsIn(item)))
    .map((path) => ({ kind: 'read', path }));

const fetch = (input: Input): Action[] =>
  itemsWith(input, ['requests'], ['url'])
    .flatMap((item) => (typeof item === 'string' ? item : textsNamed(item, 'url')))
    .map((url) => ({ kind: 'fetch', url }));

function edit(input: Input): Action[] {
  const keepsRest = Boolean(input.old_text) || (input.insert_line ?? null) !== null;
  return pathsIn(input).map((path) => ({ kind: 'write', path, content: newTextIn(input), keepsRest }));
}

const TOOLS: Record<string, Tool> = {
  run_commands: { aliases: ['Bash'], actions: run },
  read_files: { aliases: ['Read'], actions: read },
  editor: { aliases: ['Edit', 'Write'], actions: edit },
  apply_patch: {
    aliases: ['Edit', 'Write'],
    actions: (input) => textsNamed(input, 'input', 'patch').flatMap(patchActions),
  },
  search_codebase: { aliases: ['Grep'], actions: () => [{ kind: 'search', path: '.' }] },
  fetch_web_content: { aliases: ['WebFetch'], actions: fetch },
  skills: { aliases: ['Skill'] },
  spawn_agent: { aliases: ['Agent'] },
  ask_question: { aliases: ['AskUserQuestion'] },
};

const Call = v.object({ name: v.string(), input: v.optional(v.unknown()) });
const Fields = v.pipe(
  v.unknown(),
  v.transform((given) => (typeof given === 'string' || Array.isArray(given) ? { input: given } : (given ?? {}))),
  v.looseObject({}),
);

export function toolCallOf(record: unknown): ToolCall {
  const { name, input: given } = v.parse(Call, record);
  const input = v.parse(Fields, given);
  if (name.includes('__')) return { tool: `mcp__${name}`, aliases: [name], input, actions: [] };
  const call = callOf(TOOLS, name, input);
  const commands = call.actions.flatMap((action) => (action.kind === 'shell' ? action.command : []));
  // A rule about the `command` of Bash holds for these commands too.
  return commands.length > 0 ? { ...call, input: { ...input, command: commands.join('\n') } } : call;
}

/** Most tools give one result for each item of their input. */
export function outcomeOf(record: unknown): ToolOutcome {
  const { output: response } = lenient({ output: v.unknown() }, record);
  const results = [response].flat();
  const texts = results.flatMap((one) =>
    typeof one === 'string' ? one : Object.values(textsIn(one, 'result', 'error')),
  );
  const hasFailed = (one: unknown): boolean => v.is(v.object({ success: v.literal(false) }), one);
  const failed = textsIn(record, 'error').error !== undefined || results.some(hasFailed);
  return { failed, output: texts.filter(Boolean).join('\n') || JSON.stringify(response), response };
}
