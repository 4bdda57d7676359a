import * as v from 'valibot';
import { commandLine } from '../../base/shell-quote.ts';
import type { ToolCall } from '../../effects/call.ts';
import { toolCallOf } from '../../effects/tools.ts';

type Input = Record<string, unknown>;

/** `read_file`, `ReadFile` and `read-file` are one name. */
export const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** The usual names of tools, under the names that rules know them by. */
const SPELLINGS = {
  Bash: 'shell sh exec terminal run_command run_shell_command execute_command',
  PowerShell: 'pwsh',
  Read: 'read_file view_file',
  Write: 'write_file create_file',
  Edit: 'edit_file str_replace',
  MultiEdit: '',
  NotebookRead: '',
  NotebookEdit: '',
  Grep: '',
  WebFetch: 'fetch fetch_url',
  Delete: 'delete_file remove_file',
};

const TOOLS = new Map(
  Object.entries(SPELLINGS).flatMap(([tool, others]) =>
    [tool, ...others.split(' ').filter(Boolean)].map((name) => [folded(name), tool] as const),
  ),
);

const FILE_TOOLS = new Set(['Read', 'Write', 'Edit', 'MultiEdit', 'Delete']);
const Words = v.pipe(v.array(v.string()), v.minLength(1));

/** Throws when a known tool lacks the field that says what it touches. */
export function genericCallOf(name: string | undefined, given: Input): ToolCall {
  const tool = name === undefined ? 'Bash' : (TOOLS.get(folded(name)) ?? name);
  const input = { ...given };
  if (FILE_TOOLS.has(tool)) input.file_path ??= given.path;
  if (tool === 'Delete') {
    const path = v.parse(v.object({ file_path: v.string() }), input).file_path;
    return { tool, input, actions: [{ kind: 'delete', path }] };
  }
  if (v.is(Words, given.command)) Object.assign(input, { command: commandLine(given.command), argv: given.command });

  const call = toolCallOf(tool, input);
  // A harness may call its shell tool anything.
  if (call.actions.length > 0 || typeof input.command !== 'string' || tool.startsWith('mcp__')) return call;
  return { ...call, actions: [{ kind: 'shell', shell: 'bash', command: input.command }] };
}
