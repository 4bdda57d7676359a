import * as v from 'valibot';
import type { Action, ToolCall } from '../../effects/call.ts';
import { readsResource } from '../../effects/tools.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { listIn, patchActions, requiredText, responseIn, textOf, textsIn, todoList } from '../formats/payload.ts';
import { exitCodeIn } from './rollout.ts';

type Input = Record<string, unknown>;

const TOOLS = new Map<string, { aliases?: string[]; actions?(input: Input): Action[] }>([
  ['Bash', { actions: (input) => [{ kind: 'shell', shell: 'bash', command: requiredText(input, 'command') }] }],
  ['apply_patch', { aliases: ['Edit', 'Write'], actions: (input) => patchActions(requiredText(input, 'command')) }],
  ['view_image', { aliases: ['Read'], actions: (input) => [{ kind: 'read', path: requiredText(input, 'path') }] }],
  ['read_mcp_resource', { aliases: ['ReadMcpResourceTool'], actions: readsResource }],
  ['spawn_agent', { aliases: ['Agent'] }],
  ['update_plan', { aliases: ['TodoWrite'] }],
]);

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallOf(tool: string, input: Input): ToolCall {
  const known = TOOLS.get(tool);
  return { tool, aliases: known?.aliases, input, actions: known?.actions?.(input) ?? [] };
}

const Spawned = v.pipe(v.string(), v.parseJson(), v.object({ agent_id: v.string() }));

function detailsOf({ tool, input }: ToolCall, payload: unknown, output: string): Partial<ToolOutcome> {
  switch (tool) {
    case 'Bash': {
      const { transcript_path, tool_use_id } = textsIn(payload, 'transcript_path', 'tool_use_id');
      const code = transcript_path && tool_use_id ? exitCodeIn(transcript_path, tool_use_id) : undefined;
      return code === undefined ? { unfinished: true } : { failed: code !== 0 };
    }
    case 'apply_patch':
      return { failed: /^Exit code: [1-9]/.test(output) };
    case 'spawn_agent': {
      const spawned = v.safeParse(Spawned, output);
      const { message, agent_type: type } = textsIn(input, 'message', 'agent_type');
      const task = message?.trim().split('\n', 1)[0];
      return spawned.success ? { subagent: { id: spawned.output.agent_id, type, task } } : {};
    }
    case 'update_plan':
      return { tasks: todoList(listIn(input, 'plan'), 'step') };
    default:
      return {};
  }
}

export function outcomeOf(call: ToolCall, payload: unknown): ToolOutcome {
  const response = responseIn(payload);
  const output = textOf(response);
  return { failed: false, output, response, ...detailsOf(call, payload, output) };
}
