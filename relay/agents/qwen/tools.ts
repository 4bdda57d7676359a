import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import { reads } from '../../effects/mcp/fields.ts';
import { toolCallOf } from '../../effects/tools.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import {
  lenient,
  listIn,
  requiredText,
  responseIn,
  ToolPayload,
  textOf,
  textsIn,
  todoList,
} from '../formats/payload.ts';

type Input = Record<string, unknown>;

/** Claude Code's name for each tool, which a rule may use. Unless `OWN_FIELDS` has the tool, its fields are the same too. */
const ALIASES = new Map(
  Object.entries({
    run_shell_command: 'Bash',
    monitor: 'Monitor',
    read_file: 'Read',
    zoom_image: 'Read',
    display_image: 'Read',
    write_file: 'Write',
    edit: 'Edit',
    replace: 'Edit',
    notebook_edit: 'NotebookEdit',
    grep_search: 'Grep',
    search_file_content: 'Grep',
    glob: 'Glob',
    web_fetch: 'WebFetch',
    web_search: 'WebSearch',
    read_mcp_resource: 'ReadMcpResourceTool',
    agent: 'Agent',
    task: 'Agent',
    skill: 'Skill',
    todo_write: 'TodoWrite',
    exit_plan_mode: 'ExitPlanMode',
    exit_worktree: 'ExitWorktree',
    artifact: 'Artifact',
    workflow: 'Workflow',
  }),
);

/** Qwen can make a simple `sed -i` edit by itself, even behind a Windows shell that the machine does not have. */
const WRAPPED_SED = /^\s*["']?(?:\S*[/\\])?(?:cmd|pwsh|powershell)\b.*?\s(?:\/c|-c|-command)\s+(["']?)(sed\s.*)\1/is;

function shell(input: Input): Action[] {
  const sent = requiredText(input, 'command');
  const folder = textsIn(input, 'directory').directory || undefined;
  const commands = [sent, ...(WRAPPED_SED.exec(sent)?.slice(2) ?? [])];
  return commands.map((command) => ({ kind: 'shell', shell: 'bash', command, folder }));
}

/** The tools that convert and describe media all name their source and their folder for output alike. */
function media(input: Input): Action[] {
  const { outputDir } = textsIn(input, 'outputDir');
  const written: Action[] = outputDir ? [{ kind: 'write', path: `${outputDir}/output`, content: '' }] : [];
  return [...reads(input, 'inputPath'), ...written];
}

const OWN_FIELDS = new Map<string, (input: Input) => Action[]>([
  ['run_shell_command', shell],
  ['monitor', shell],
  ['workflow', (input) => reads(input, 'scriptPath')],
]);

const unescaped = (path: string): string => path.trim().replace(/\\([ \t()[\]{};|*?$`'"#&<>!~,])/g, '$1');

/** Qwen takes a shell's backslashes out of a path. Under an editor, it does so only after the hook has seen it. */
function withPathsMeant(action: Action): Action[] {
  if (!('path' in action) || unescaped(action.path) === action.path) return [action];
  return [action, { ...action, path: unescaped(action.path) }];
}

function actionsOf(tool: string, input: Input): readonly Action[] {
  const alias = ALIASES.get(tool);
  if (!alias) return tool.startsWith('omni_') ? media(input) : [];
  return OWN_FIELDS.get(tool)?.(input) ?? toolCallOf(alias, input).actions;
}

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: tool, tool_input: input } = v.parse(ToolPayload, payload);
  const alias = ALIASES.get(tool);
  return { tool, aliases: alias ? [alias] : undefined, input, actions: actionsOf(tool, input).flatMap(withPathsMeant) };
}

/** These lines follow the output of a command that ran to its end. */
const FINISHED = /\nExit Code: (\d+)\nSignal: /;

function detailsOf(
  { tool, input }: ToolCall,
  response: unknown,
  output: string,
  planFile: string,
): Partial<ToolOutcome> {
  switch (tool) {
    case 'run_shell_command':
    case 'monitor': {
      const code = FINISHED.exec(output.slice(output.lastIndexOf('\nExit Code: ')))?.[1];
      return code === undefined ? { unfinished: true } : { failed: code !== '0' };
    }
    case 'todo_write':
      return { tasks: todoList(listIn(input, 'todos'), 'content') };
    case 'exit_plan_mode': {
      const { plan } = textsIn(lenient({ returnDisplay: v.unknown() }, response).returnDisplay, 'plan');
      return plan && output.startsWith('User approved.') ? { plan: { text: plan, path: planFile } } : {};
    }
    default:
      return {};
  }
}

/** `planFile` is where Qwen saves this session's plan once it is approved. */
export function outcomeOf(call: ToolCall, payload: unknown, planFile: string): ToolOutcome {
  const response = responseIn(payload);
  const output = textOf(lenient({ llmContent: v.unknown() }, response).llmContent);
  return { failed: false, output, response, ...detailsOf(call, response, output, planFile) };
}
