// The events and answers of Claude Code's hooks, which other agents have adopted in part.
import * as v from 'valibot';
import type { Event, EventDetail, Outcome, Stopping, SubagentReport } from '../../engine/event.ts';
import { isContinued, listIn, textsIn } from './payload.ts';

/** A shell command inside a slash command fires the second and not the first. */
export const GATES = ['PreToolUse', 'PreSkillShellCommand'] as const;
export const TAKES_PERMISSION = new Set<string>(GATES);

const backgroundTasks = (payload: unknown): { id?: string; type?: string; status?: string; description?: string }[] =>
  listIn(payload, 'background_tasks').map((task) => textsIn(task, 'id', 'type', 'status', 'description'));

/** A shell or a monitor can run for as long as the session does, so it is no reason to wait. */
const NOT_AGENTS = new Set<string | undefined>(['shell', 'monitor']);

const ListsTasks = v.object({ background_tasks: v.array(v.unknown()) });

const agentsAtWork = (payload: unknown): number =>
  backgroundTasks(payload).filter(
    ({ type, status = 'running' }) => !NOT_AGENTS.has(type) && (status === 'running' || status === 'pending'),
  ).length;

const stoppingOf = (payload: unknown): Stopping => ({
  continued: isContinued(payload),
  lastMessage: textsIn(payload, 'last_assistant_message').last_assistant_message,
  ...(v.is(ListsTasks, payload) && { backgroundAgents: agentsAtWork(payload) }),
});

/** Undefined for the agent's own helpers, such as the one that compacts, which have no type. */
function stoppedSubagent(payload: unknown): SubagentReport | undefined {
  const fields = textsIn(payload, 'agent_id', 'agent_type', 'last_assistant_message');
  const { agent_id: id, agent_type: type, last_assistant_message: result } = fields;
  if (!id || !type) return undefined;
  return { id, type, task: backgroundTasks(payload).find((task) => task.id === id)?.description, result };
}

/** The starts and ends of sessions, turns and subagents, and the start of a compaction. */
export function lifecycleDetailOf(name: string, payload: unknown): EventDetail {
  switch (name) {
    case 'SessionStart':
      return { kind: 'session_start', source: textsIn(payload, 'source').source ?? 'startup' };
    case 'SessionEnd':
      return { kind: 'session_end' };
    case 'Stop':
      return { kind: 'stop', ...stoppingOf(payload) };
    case 'PreCompact':
      return { kind: 'pre_compact' };
    case 'SubagentStart':
      return { kind: 'subagent_start' };
    case 'SubagentStop':
      return { kind: 'subagent_stop', subagent: stoppedSubagent(payload) };
    default:
      return { kind: 'other' };
  }
}

/** One wrong or null field voids the whole answer and lets the tool run, so each event gets only its own. */
export function answer({ verdict, answer: reply, context, notice, output }: Outcome, { name }: Event): object {
  const general: Record<string, unknown> = notice ? { systemMessage: notice } : {};
  const specific: Record<string, unknown> = context ? { additionalContext: context } : {};
  if (output !== undefined) specific.updatedToolOutput = output;
  if (verdict && TAKES_PERMISSION.has(name)) {
    specific.permissionDecision = verdict.action === 'ask' ? 'ask' : 'deny';
    specific.permissionDecisionReason = verdict.reason;
  } else if (verdict || reply !== undefined) {
    general.decision = 'block';
    general.reason = verdict?.reason ?? reply;
    if (!verdict) specific.suppressOriginalPrompt = true;
  }
  if (Object.keys(specific).length > 0) general.hookSpecificOutput = { hookEventName: name, ...specific };
  return general;
}
