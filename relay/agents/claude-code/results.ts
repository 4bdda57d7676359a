// What tool responses and notifications say. A shape that is not known gives nothing, and is never an error.
import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import type { SubagentReport, ToolOutcome } from '../../engine/event.ts';
import { lenient, listIn, responseIn, statusOf, textOf, textsIn, todoList } from '../formats/payload.ts';

function detailsOf({ tool, input }: ToolCall, response: unknown, output: string): Partial<ToolOutcome> {
  switch (tool) {
    case 'Agent': {
      const { agentId, agentType, status } = textsIn(response, 'agentId', 'agentType', 'status');
      const { description, subagent_type } = textsIn(input, 'description', 'subagent_type');
      const result = status === undefined || status === 'completed' ? output : undefined;
      return { subagent: { id: agentId, type: agentType ?? subagent_type, task: description, result } };
    }
    case 'TodoWrite':
      return { tasks: todoList(listIn(input, 'todos'), 'content') };
    case 'TaskCreate': {
      const { id, subject } = textsIn(lenient({ task: v.unknown() }, response).task, 'id', 'subject');
      return id ? { tasks: { whole: false, items: [{ id, title: subject, status: 'pending' }] } } : {};
    }
    case 'TaskUpdate': {
      const { taskId: id, subject, status } = textsIn(input, 'taskId', 'subject', 'status');
      if (!id || v.is(v.object({ success: v.literal(false) }), response)) return {};
      return { tasks: { whole: false, items: [{ id, title: subject, status: statusOf(status) }] } };
    }
    case 'ExitPlanMode': {
      const { plan, filePath } = textsIn(response, 'plan', 'filePath');
      return plan ? { plan: { text: plan, path: filePath } } : {};
    }
    default:
      return {};
  }
}

export function outcomeOf(call: ToolCall, payload: unknown, failed: boolean): ToolOutcome {
  if (failed) return { failed, output: textsIn(payload, 'error').error };
  const response = responseIn(payload);
  const output = textOf(response);
  const unfinished =
    call.input.run_in_background === true ||
    Boolean(textsIn(response, 'backgroundTaskId').backgroundTaskId) ||
    v.is(v.object({ interrupted: v.literal(true) }), response);
  return { failed, output, response, unfinished, ...detailsOf(call, response, output) };
}

function within(text: string, start: string, end: string, last: boolean = false): string | undefined {
  const from = text.indexOf(start);
  const to = last ? text.lastIndexOf(end) : text.indexOf(end, from);
  return from >= 0 && to > from ? text.slice(from + start.length, to) : undefined;
}

/** Undefined when the notification is about something else, such as a shell. */
export function notifiedSubagent(prompt: string): SubagentReport | undefined {
  const first = within(prompt, '<task-notification>', '</task-notification>') ?? '';
  const task = within(within(first, '<summary>', '</summary>') ?? '', 'Agent "', '"', true);
  if (task === undefined) return undefined;
  return { id: within(first, '<task-id>', '</task-id>'), task, result: within(first, '<result>', '</result>', true) };
}
