// What Gemini's tool responses say, mostly in the text that the model gets. A shape that is not known gives nothing.
import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import type { ToolOutcome } from '../../engine/event.ts';
import { realDisk } from '../../host/disk.ts';
import { lenient, listIn, responseIn, textOf, textsIn, todoList } from '../formats/payload.ts';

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
