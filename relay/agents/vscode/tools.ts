import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import { isSet, likeCommand, textIn } from '../../effects/mcp/fields.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import {
  changesFiles,
  deletesFiles,
  fetchesUrls,
  inputFrom,
  mcpSpellings,
  readsFiles,
  requiredPaths,
  searchesFiles,
  toolTable,
  typesText,
} from '../formats/named-fields.ts';
import { listIn, requiredText, responseIn, textOf, textsIn, todoList } from '../formats/payload.ts';
import { runsNewTask, runsSavedTask } from './tasks.ts';

const CallPayload = v.object({ tool_name: v.string(), tool_input: v.optional(v.unknown()) });

/** The names in camelCase are those of VS Code's docs, and the others those of its source. */
const toolNamed = toolTable({
  'run_in_terminal runTerminalCommand': {
    alias: 'Bash',
    actions: (input) => [{ kind: 'shell', shell: 'bash', command: requiredText(input, 'command') }],
  },
  send_to_terminal: { actions: typesText },
  create_and_run_task: { alias: 'Bash', actions: runsNewTask },
  run_task: { alias: 'Bash', actions: runsSavedTask },
  'read_file view_image read_notebook_cell_output copilot_getNotebookSummary': { alias: 'Read', actions: readsFiles },
  create_file: { alias: 'Write', actions: changesFiles },
  'replace_string_in_file multi_replace_string_in_file insert_edit_into_file apply_patch editFiles vscode_renameSymbol':
    { alias: 'Edit', actions: changesFiles },
  edit_notebook_file: { alias: 'NotebookEdit', actions: changesFiles },
  deleteFile: { alias: 'Delete', actions: deletesFiles },
  create_directory: { actions: (input) => likeCommand('mkdir', '-p', '--', ...requiredPaths(input)) },
  'grep_search semantic_search': { alias: 'Grep', actions: searchesFiles },
  'file_search list_dir': { alias: 'Glob' },
  'fetch_webpage vscode_fetchWebPage_internal open_simple_browser open_integrated_browser open_browser_page navigate_page':
    { alias: 'WebFetch', actions: fetchesUrls },
  install_extension: { actions: (input) => likeCommand('code', '--install-extension', textIn(input, 'id') ?? '') },
  runSubagent: { alias: 'Agent' },
  manage_todo_list: { alias: 'TodoWrite' },
});

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: tool, tool_input: given } = v.parse(CallPayload, payload);
  const input = inputFrom(given);
  if (tool.startsWith('mcp_')) return { tool, aliases: mcpSpellings(tool.slice(4), '_'), input, actions: [] };
  const { alias, actions } = toolNamed(tool) ?? {};
  // A patch can create a file too, so a rule about Write holds for it.
  const aliases = tool === 'apply_patch' ? ['Edit', 'Write'] : alias ? [alias] : undefined;
  return { tool, aliases, input, actions: actions?.(input, textsIn(payload, 'cwd').cwd ?? '/') ?? [] };
}

/** VS Code tells how a command ended only in the text that the model gets. */
const FAILED = /\b(?:exited|failed) with (?:exit )?code:? *-?[1-9]/i;
const UNFINISHED = /timed out|moved to the background|running in terminal with ID|chose to skip|was interrupted/i;

function detailsOf({ aliases, input }: ToolCall, output: string): Partial<ToolOutcome> {
  switch (aliases?.[0]) {
    case 'Bash': {
      const isBackground = isSet(input, 'is_background') || input.mode === 'async';
      return { failed: FAILED.test(output), unfinished: isBackground || UNFINISHED.test(output) };
    }
    case 'Agent':
      return { subagent: { type: textIn(input, 'agent_name'), task: textIn(input, 'description'), result: output } };
    case 'TodoWrite': {
      const todos = listIn(input, 'todoList').map((todo) => {
        const { title, status } = textsIn(todo, 'title', 'status');
        return { title, status: status === 'not-started' ? 'pending' : status?.replace('-', '_') };
      });
      return 'todoList' in input ? { tasks: todoList(todos, 'title') } : {};
    }
    default:
      return {};
  }
}

export function outcomeOf(call: ToolCall, payload: unknown): ToolOutcome {
  const response = responseIn(payload);
  const output = textOf(response);
  return { failed: false, output, response, ...detailsOf(call, output) };
}
