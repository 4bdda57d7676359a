import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import { readsResource } from '../../effects/tools.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { lenient, listIn, patchActions, requiredText, ToolPayload, textsIn, todoList } from '../formats/payload.ts';
import { callOf, type Input, newTextIn, pathsIn, type Tool, textsNamed } from '../formats/tool-table.ts';

function shell(input: Input): Action[] {
  const folder = textsIn(input, 'workdir').workdir || undefined;
  return [{ kind: 'shell', shell: 'bash', command: requiredText(input, 'command'), folder }];
}

const read = (input: Input): Action[] => pathsIn(input).map((path) => ({ kind: 'read', path }));

const write = (input: Input, keepsRest: boolean): Action[] =>
  pathsIn(input).map((path) => ({ kind: 'write', path, content: newTextIn(input), keepsRest }));

function search(input: Input): Action[] {
  const { path, include } = textsIn(input, 'path', 'include');
  return [{ kind: 'search', path: path || '.', glob: include || undefined }];
}

const TOOLS: Record<string, Tool> = {
  bash: { aliases: ['Bash'], actions: shell },
  read: { aliases: ['Read'], actions: read },
  write: { aliases: ['Write'], actions: (input) => write(input, false) },
  edit: { aliases: ['Edit'], actions: (input) => write(input, input.oldString !== '') },
  apply_patch: {
    aliases: ['Edit', 'Write'],
    actions: (input) => textsNamed(input, 'patchText', 'patch', 'input').flatMap(patchActions),
  },
  grep: { aliases: ['Grep'], actions: search },
  glob: { aliases: ['Glob'] },
  lsp: { aliases: ['LSP'] },
  webfetch: { aliases: ['WebFetch'], actions: (input) => [{ kind: 'fetch', url: requiredText(input, 'url') }] },
  websearch: { aliases: ['WebSearch'] },
  read_mcp_resource: { aliases: ['ReadMcpResourceTool'], actions: readsResource },
  task: { aliases: ['Agent'] },
  skill: { aliases: ['Skill'] },
  todowrite: { aliases: ['TodoWrite'] },
  question: { aliases: ['AskUserQuestion'] },
  plan_exit: { aliases: ['ExitPlanMode'] },
};

/** An MCP tool is called SERVER_TOOL, so only the list of servers shows where the server's part ends. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: tool, tool_input: input } = v.parse(ToolPayload, payload);
  const [server] = listIn(payload, 'mcp_servers')
    .map((name) => String(name).replace(/[^\w-]/g, '_'))
    .filter((name) => tool.startsWith(`${name}_`))
    .sort((a, b) => b.length - a.length);
  if (server === undefined || Object.hasOwn(TOOLS, tool)) return callOf(TOOLS, tool, input);
  return { tool: `mcp__${server}__${tool.slice(server.length + 1)}`, aliases: [tool], input, actions: [] };
}

export function detailsOf({ tool, input }: ToolCall, payload: unknown, output: string): Partial<ToolOutcome> {
  switch (tool) {
    case 'bash': {
      const { exit_code: code } = lenient({ exit_code: v.number() }, payload);
      return code === undefined ? { unfinished: true } : { failed: code !== 0 };
    }
    case 'task': {
      const { subagent_type: type, description: task } = textsIn(input, 'subagent_type', 'description');
      const [, id, state] = /^<task id="(\w+)" state="(\w+)"/.exec(output) ?? [];
      const result = state === 'completed' ? /<task_result>\n(.*)\n<\/task_result>/s.exec(output)?.[1] : undefined;
      return { subagent: { id, type, task, result } };
    }
    case 'todowrite':
      return { tasks: todoList(listIn(input, 'todos'), 'content') };
    default:
      return {};
  }
}
