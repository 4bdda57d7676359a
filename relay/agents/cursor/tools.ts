import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import { isSet, textIn, textsIn } from '../../effects/mcp/fields.ts';
import { readsResource } from '../../effects/tools.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import {
  changesFiles,
  deletesFiles,
  fetchesUrls,
  inputFrom,
  readsFiles,
  searchesFiles,
  toolTable,
  typesText,
} from '../formats/named-fields.ts';
import { lenient, listIn, requiredText, textOf, todoList } from '../formats/payload.ts';

type Input = ToolCall['input'];

/** The hooks' names come first. The others are those that the model sees, which some versions pass on. */
const toolNamed = toolTable({
  'Shell Bash run_terminal_cmd': {
    alias: 'Bash',
    actions: (input) => [{ kind: 'shell', shell: 'bash', command: requiredText(input, 'command') }],
  },
  WriteShellStdin: { actions: typesText },
  'Read ReadFile': { alias: 'Read', actions: readsFiles },
  // Cursor reports its edits as Write too.
  Write: { alias: 'Edit', actions: changesFiles },
  'Edit StrReplace MultiStrReplace MultiEdit ApplyPatch edit_file search_replace': {
    alias: 'Edit',
    actions: changesFiles,
  },
  EditNotebook: { alias: 'NotebookEdit', actions: changesFiles },
  'Delete delete_file': { alias: 'Delete', actions: deletesFiles },
  'Grep rg grep_search SemanticSearch codebase_search': { alias: 'Grep', actions: searchesFiles },
  'Glob List LS list_dir': { alias: 'Glob' },
  'WebFetch Fetch': { alias: 'WebFetch', actions: fetchesUrls },
  FetchMcpResource: {
    alias: 'ReadMcpResourceTool',
    actions: (input) => [
      ...readsResource(input),
      ...textsIn(input, 'download_path').flatMap((path) => changesFiles({ path })),
    ],
  },
  Task: { alias: 'Agent' },
});

export const isMcpTool = (name: string): boolean => name.startsWith('MCP:');

/** `name` is the bare tool, `MCP:tool` or `MCP:server:tool`. */
export function mcpCall(name: string, input: Input, server: string | undefined): ToolCall {
  const [tool = '', named] = name.replace(/^MCP:/, '').split(':').reverse();
  return { tool: `mcp__${server ?? named ?? 'unknown'}__${tool}`, aliases: [`MCP:${tool}`], input, actions: [] };
}

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallOf(tool: string, input: Input): ToolCall {
  if (isMcpTool(tool)) return mcpCall(tool, input, undefined);
  const { alias, actions } = toolNamed(tool) ?? {};
  return { tool, aliases: alias ? [alias] : undefined, input, actions: actions?.(input, '') ?? [] };
}

/** `given` is JSON text. A command's result holds its exit code and what it printed. */
export function outcomeOf({ tool, input }: ToolCall, given: unknown): ToolOutcome {
  const response = inputFrom(given);
  const output = textOf(response) || textIn(response, 'output input') || '';
  if (tool === 'TodoWrite') {
    const tasks = { ...todoList(listIn(input, 'todos'), 'content'), whole: !isSet(input, 'merge') };
    return { failed: false, output, tasks };
  }
  if (toolNamed(tool)?.alias !== 'Bash') return { failed: false, output, response };
  const { exitCode } = lenient({ exitCode: v.number() }, response);
  return { failed: Boolean(exitCode), unfinished: exitCode === undefined, output, response };
}
