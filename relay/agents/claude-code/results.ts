// What tool responses and stop events say. A shape that is not known gives nothing, and is never an error.
import * as v from 'valibot';
import type { ToolCall } from '../../effects/call.ts';
import type { AgentTask, Stopping, SubagentReport, ToolOutcome } from '../../engine/event.ts';

export const OptionalText = v.fallback(v.optional(v.string()), undefined);

const lenient = <E extends v.ObjectEntries>(
  entries: E,
  value: unknown,
): Partial<v.InferOutput<v.ObjectSchema<E, undefined>>> => {
  const parsed = v.safeParse(v.object(entries), value);
  return parsed.success ? parsed.output : {};
};

/** The named fields of a value that are text. */
export function textsIn<Name extends string>(value: unknown, ...names: Name[]): { [Key in Name]?: string } {
  return lenient(Object.fromEntries(names.map((name) => [name, OptionalText])), value) as { [Key in Name]?: string };
}

const listIn = (value: unknown, name: string): unknown[] =>
  lenient({ [name]: v.array(v.unknown()) }, value)[name] ?? [];

/** A response is text, a list of blocks, or an object that holds either. */
function textOf(response: unknown): string {
  if (typeof response === 'string') return response;
  if (Array.isArray(response)) return response.flatMap((block) => textsIn(block, 'text').text ?? []).join('\n');
  const { stdout, stderr, content, result } = textsIn(response, 'stdout', 'stderr', 'content', 'result');
  return [stdout, stderr, content, result].filter(Boolean).join('\n') || textOf(listIn(response, 'content'));
}

const STATUSES = ['pending', 'in_progress', 'completed', 'deleted'] as const;
const statusOf = (status: string | undefined): AgentTask['status'] => STATUSES.find((known) => known === status);

function particulars({ tool, input }: ToolCall, response: unknown, output: string): Partial<ToolOutcome> {
  switch (tool) {
    case 'Agent': {
      const { agentId, agentType, status } = textsIn(response, 'agentId', 'agentType', 'status');
      const { description, subagent_type } = textsIn(input, 'description', 'subagent_type');
      const result = status === undefined || status === 'completed' ? output : undefined;
      return { subagent: { id: agentId, type: agentType ?? subagent_type, task: description, result } };
    }
    case 'TodoWrite': {
      const todos = listIn(input, 'todos').map((todo) => textsIn(todo, 'content', 'status'));
      const items = todos.flatMap(({ content, status }) =>
        content ? [{ id: content, title: content, status: statusOf(status) }] : [],
      );
      return { tasks: { whole: true, items } };
    }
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
  const response = lenient({ tool_response: v.unknown() }, payload).tool_response;
  const output = textOf(response);
  const unfinished =
    call.input.run_in_background === true ||
    Boolean(textsIn(response, 'backgroundTaskId').backgroundTaskId) ||
    v.is(v.object({ interrupted: v.literal(true) }), response);
  return { failed, output, response, unfinished, ...particulars(call, response, output) };
}

const backgroundTasks = (payload: unknown): { id?: string; type?: string; status?: string; description?: string }[] =>
  listIn(payload, 'background_tasks').map((task) => textsIn(task, 'id', 'type', 'status', 'description'));

/** A shell or a monitor can run for as long as the session does, so it is no reason to wait. */
const NOT_AGENTS = new Set<string | undefined>(['shell', 'monitor']);

export const stoppingOf = (payload: unknown): Stopping => ({
  continued: v.is(v.object({ stop_hook_active: v.literal(true) }), payload),
  lastMessage: textsIn(payload, 'last_assistant_message').last_assistant_message,
  backgroundAgents: backgroundTasks(payload).filter(
    ({ type, status = 'running' }) => !NOT_AGENTS.has(type) && (status === 'running' || status === 'pending'),
  ).length,
});

/** Undefined for the agent's own helpers, such as the one that compacts, which have no type. */
export function stoppedSubagent(payload: unknown): SubagentReport | undefined {
  const fields = textsIn(payload, 'agent_id', 'agent_type', 'last_assistant_message');
  const { agent_id: id, agent_type: type, last_assistant_message: result } = fields;
  if (!id || !type) return undefined;
  return { id, type, task: backgroundTasks(payload).find((task) => task.id === id)?.description, result };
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
