import { dirname } from 'node:path';
import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import { readsResource } from '../../effects/tools.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { realDisk } from '../../host/disk.ts';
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
import { cleanedPath, filesMeant } from './paths.ts';
import { commandsMeant } from './shell-wrappers.ts';

type Input = Record<string, unknown>;

interface Tool {
  /** Claude Code's name for it, which a rule may use. */
  alias: string;
  actions?(input: Input, cwd: string): Action[];
}

const fileIn = (input: Input, cwd: string): string => cleanedPath(requiredText(input, 'file_path'), cwd);

function folderIn(input: Input, cwd: string): string | undefined {
  const folder = textsIn(input, 'dir_path').dir_path;
  return folder ? cleanedPath(folder, cwd) : undefined;
}

function shell(input: Input, cwd: string): Action[] {
  const folder = folderIn(input, cwd);
  const commands = commandsMeant(requiredText(input, 'command'));
  return commands.map((command) => ({ kind: 'shell', shell: 'bash', command, folder }));
}

function replace(input: Input, cwd: string): Action[] {
  const { old_string, new_string: content = '' } = textsIn(input, 'old_string', 'new_string');
  const paths = old_string ? filesMeant(fileIn(input, cwd), cwd) : [fileIn(input, cwd)];
  return paths.map((path) => ({ kind: 'write', path, content }));
}

function search(input: Input, cwd: string): Action[] {
  const { include_pattern, include } = textsIn(input, 'include_pattern', 'include');
  return [{ kind: 'search', path: folderIn(input, cwd) ?? '.', glob: include_pattern || include || undefined }];
}

function readMany(input: Input): Action[] {
  return v.parse(v.object({ include: v.array(v.string()) }), input).include.map((pattern) => {
    const wildcard = pattern.search(/[*?[{]/);
    if (wildcard < 0) return { kind: 'search', path: pattern };
    return { kind: 'search', path: dirname(pattern.slice(0, wildcard + 1)), glob: pattern };
  });
}

/** The addresses are somewhere in a prompt. */
function fetch(input: Input): Action[] {
  const { url = '', prompt = '' } = textsIn(input, 'url', 'prompt');
  const urls = `${url} ${prompt}`.split(/\s+/).filter((word) => word.includes('://'));
  return urls.map((one) => ({ kind: 'fetch', url: one }));
}

const TOOLS = new Map<string, Tool>(
  Object.entries({
    run_shell_command: { alias: 'Bash', actions: shell },
    read_file: { alias: 'Read', actions: (input, cwd) => [{ kind: 'read', path: fileIn(input, cwd) }] },
    read_many_files: { alias: 'Read', actions: readMany },
    write_file: {
      alias: 'Write',
      actions: (input, cwd) => [
        { kind: 'write', path: fileIn(input, cwd), content: textsIn(input, 'content').content ?? '' },
      ],
    },
    replace: { alias: 'Edit', actions: replace },
    grep_search: { alias: 'Grep', actions: search },
    search_file_content: { alias: 'Grep', actions: search },
    read_mcp_resource: { alias: 'ReadMcpResourceTool', actions: readsResource },
    glob: { alias: 'Glob' },
    web_fetch: { alias: 'WebFetch', actions: fetch },
    google_web_search: { alias: 'WebSearch' },
    invoke_agent: { alias: 'Agent' },
    activate_skill: { alias: 'Skill' },
    write_todos: { alias: 'TodoWrite' },
    exit_plan_mode: { alias: 'ExitPlanMode' },
  } satisfies Record<string, Tool>),
);

const MCP = { mcp_context: v.object({ server_name: v.string(), tool_name: v.string() }) };

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: tool, tool_input: input } = v.parse(ToolPayload, payload);
  const { mcp_context: mcp } = lenient(MCP, payload);
  // Gemini's own name does not show where the server's part ends, so the other agents' spelling comes first.
  if (mcp) return { tool: `mcp__${mcp.server_name}__${mcp.tool_name}`, aliases: [tool], input, actions: [] };
  const known = TOOLS.get(tool);
  const actions = known?.actions?.(input, textsIn(payload, 'cwd').cwd ?? '/') ?? [];
  return { tool, aliases: known && [known.alias], input, actions };
}

// What Gemini's tool responses say, mostly in the text that the model gets. A shape that is not known gives nothing.

const MAX_PLAN_BYTES = 1 << 20;

/** These lines follow the command's own output. */
const FAILED = /\n(Exit Code: -?[1-9]\d*|Signal: \w+)(\nBackground PIDs: .*)?(\nProcess Group PGID: \d+)?$/;
const UNFINISHED = /^Command (is running in|moved to) background|^Command was (automatically )?cancelled/;

function detailsOf({ tool, input }: ToolCall, response: unknown, output: string): Partial<ToolOutcome> {
  switch (tool) {
    case 'run_shell_command':
      return { failed: FAILED.test(output), unfinished: input.is_background === true || UNFINISHED.test(output) };
    case 'invoke_agent': {
      const { agent_name: type, prompt } = textsIn(input, 'agent_name', 'prompt');
      const result = output.replace(/^Subagent .*\nTermination Reason: .*\nResult:\n/, '');
      return { subagent: { type, task: prompt?.trim().split('\n', 1)[0], result } };
    }
    case 'write_todos':
      return { tasks: todoList(listIn(input, 'todos'), 'description') };
    case 'exit_plan_mode': {
      const [, path] = /^Plan approved: (.+)/.exec(textsIn(response, 'returnDisplay').returnDisplay ?? '') ?? [];
      const text = path && realDisk.readText(path, MAX_PLAN_BYTES);
      return text ? { plan: { text, path } } : {};
    }
    default:
      return {};
  }
}

export function outcomeOf(call: ToolCall, payload: unknown): ToolOutcome {
  const response = responseIn(payload);
  const error = textsIn(lenient({ error: v.unknown() }, response).error, 'message').message;
  if (error !== undefined) return { failed: true, output: error };
  const told = textOf(lenient({ llmContent: v.unknown() }, response).llmContent);
  const output = told.replace(/^<untrusted_context>\n(Output: )?|\n<\/untrusted_context>$/g, '');
  return { failed: false, output, response, ...detailsOf(call, response, output) };
}
