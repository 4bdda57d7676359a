import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import {
  changesFiles,
  fetchesUrls,
  inputFrom,
  mcpSpellings,
  pathsNamedIn,
  readsFiles,
  searchesFiles,
  type Tool,
  toolTable,
  typesText,
} from '../formats/named-fields.ts';
import { lenient, requiredText, textsIn } from '../formats/payload.ts';
import { checklist, savedTodos } from './todos.ts';

const CallPayload = v.object({ tool_name: v.string(), tool_input: v.optional(v.unknown()) });

const shell = (dialect: 'bash' | 'powershell'): Tool => ({
  alias: 'Bash',
  actions: (input) => [{ kind: 'shell', shell: dialect, command: requiredText(input, 'command') }],
});

/** Copilot reports a tool under Claude Code's name or its own, and always with its own arguments. */
const toolNamed = toolTable({
  bash: shell('bash'),
  powershell: shell('powershell'),
  'write_bash write_powershell': { actions: typesText },
  'Read view': { alias: 'Read', actions: readsFiles },
  'Write create': { alias: 'Write', actions: changesFiles },
  'edit str_replace_editor apply_patch': { alias: 'Edit', actions: changesFiles },
  'grep rg': { alias: 'Grep', actions: searchesFiles },
  glob: { alias: 'Glob' },
  web_fetch: { alias: 'WebFetch', actions: fetchesUrls },
  web_search: { alias: 'WebSearch' },
  'Agent task': { alias: 'Agent' },
  'TodoWrite update_todo': { alias: 'TodoWrite' },
  'AskUserQuestion ask_user': { alias: 'AskUserQuestion' },
});

/** Throws when a known tool lacks the field that says what it touches. */
export function toolCallIn(payload: unknown): ToolCall {
  const { tool_name: name, tool_input: given } = v.parse(CallPayload, payload);
  const input = inputFrom(given);
  const known = toolNamed(name);
  if (!known) return { tool: name, aliases: mcpSpellings(name, '-'), input, actions: [] };
  const tool = known.alias ?? name;
  // A patch can create a file too, so a rule about Write holds for it, as it does in Codex.
  const aliases = tool === 'Edit' && pathsNamedIn(input).length === 0 ? ['apply_patch', 'Write'] : undefined;
  return { tool, aliases, input, actions: known.actions?.(input, '') ?? [] };
}

function detailsOf(
  { tool, input }: ToolCall,
  output: string,
  session: string,
  copilotHome: string,
): Partial<ToolOutcome> {
  switch (tool) {
    case 'Bash': {
      // A command that fails is still reported as a success, and only the last line of its text tells.
      const code = /exit code (\d+)>\s*$/.exec(output)?.[1];
      return { failed: code !== undefined && code !== '0', unfinished: code === undefined };
    }
    case 'Agent': {
      const { agent_type: type, description: task, mode } = textsIn(input, 'agent_type', 'description', 'mode');
      return { subagent: { type, task, result: mode === 'background' ? undefined : output } };
    }
    case 'sql':
      return /\btodos\b/i.test(String(input.query)) ? { tasks: savedTodos(copilotHome, session) } : {};
    case 'TodoWrite':
      return { tasks: { whole: true, items: checklist(textsIn(input, 'todos').todos ?? '') } };
    default:
      return {};
  }
}

export function outcomeOf(call: ToolCall, payload: unknown, copilotHome: string): ToolOutcome {
  const { session_id: session = '' } = textsIn(payload, 'session_id');
  const response = lenient({ tool_result: v.unknown() }, payload).tool_result;
  const { text_result_for_llm: output = '' } = textsIn(response, 'text_result_for_llm');
  return { failed: false, output, response, ...detailsOf(call, output, session, copilotHome) };
}
