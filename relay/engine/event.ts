import type { ToolCall } from '../effects/call.ts';
import type { Actor } from '../rules/rule-set.ts';

export const GEAR_ENDINGS = ['condition_met', 'iteration_cap'] as const;

/** A gear is an orchestrator's loop of stages, which runs until its condition holds or it has used its iterations. */
type GearDetail =
  | { kind: 'gear_stage_complete'; gear: string; stage: string; exitCode?: number; summary?: string }
  | {
      kind: 'gear_complete';
      gear: string;
      ending: (typeof GEAR_ENDINGS)[number];
      iterations?: number;
      /** What the gear did or found. */
      summary?: string;
    };

/** What is known of a subagent at one event. No event tells it all. */
export interface SubagentReport {
  id?: string | undefined;
  type?: string | undefined;
  task?: string | undefined;
  /** Absent when it has only been started. */
  result?: string | undefined;
}

/** An item of the agent's own task or todo list. What is absent has not changed. */
export interface AgentTask {
  /** A todo has none, so its title stands in. */
  id: string;
  title?: string | undefined;
  status?: 'pending' | 'in_progress' | 'completed' | 'deleted' | undefined;
}

export interface ToolOutcome {
  failed: boolean;
  /** What the tool printed, or its error. */
  output?: string | undefined;
  /** In the agent's own shape. */
  response?: unknown;
  /** It was interrupted or goes on in the background, so not failing says nothing. */
  unfinished?: boolean;
  subagent?: SubagentReport;
  /** With `whole`, the items replace the list. */
  tasks?: { whole: boolean; items: AgentTask[] };
  /** A plan that the user has accepted. */
  plan?: { text: string; path: string | undefined };
}

export interface Stopping {
  /** A hook has already kept this turn from ending. */
  continued?: boolean;
  lastMessage?: string | undefined;
  /** How many are still at work. Absent where the agent does not say. */
  backgroundAgents?: number;
}

export type EventDetail =
  | GearDetail
  | { kind: 'tool_call'; call: ToolCall }
  | ({ kind: 'tool_result'; call: ToolCall } & ToolOutcome)
  /** `mentions` are the paths that the agent would attach to the prompt, if they are files. */
  | { kind: 'prompt'; prompt: string; mentions?: readonly string[] }
  /** Background work has ended. It starts a turn as a prompt does, but no person typed it. */
  | { kind: 'notification'; subagent?: SubagentReport | undefined }
  | { kind: 'session_start'; source: string }
  | { kind: 'session_end' }
  | ({ kind: 'stop' } & Stopping)
  | { kind: 'subagent_start' }
  /** `subagent` is absent for the agent's own helpers, such as the one that compacts. */
  | { kind: 'subagent_stop'; subagent?: SubagentReport | undefined }
  | { kind: 'task'; task: AgentTask }
  /** An orchestrator has refused something by itself. */
  | { kind: 'reject'; reason: string }
  | { kind: 'pre_compact' }
  | { kind: 'post_compact'; summary?: string | undefined }
  | { kind: 'other' }
  /** The payload made no sense. `gated` is false only when it is known not to have been a tool call. */
  | { kind: 'unreadable'; problem: string; gated: boolean };

/** What the agent will do with an answer to this event. */
export interface Abilities {
  ask: boolean;
  /** Characters of context that reach the model whole; 0 where none does. */
  context: number;
  /** Context for a call can only go with a result, so it waits for one. */
  lateContext?: boolean;
  /** The agent does not read this event's answer, so with `lateContext` its context waits for a result too. */
  isUnheard?: boolean;
  /** False where the agent stops whatever the answer, so that nothing is logged as held. */
  holds?: boolean | undefined;
  /** A subagent's calls can be told from the lead's. */
  subagents?: boolean;
  /** A tool's result can be replaced before the model sees it, either in the shape of its response or as text. */
  replaces?: 'response' | 'text';
}

/** One hook event, in terms that no agent owns. */
export type Event = EventDetail & {
  agent: string;
  /** The agent's own name for the event. */
  name: string;
  session: string;
  cwd: string | undefined;
  /** Where the agent names its project in the event, and not in a variable. */
  projectDir?: string | undefined;
  /** Where in an orchestrator's work it happened. */
  within?: { gear: string; stage: string };
  actor: Actor;
  /** The agent's own id for the tool call. */
  toolUseId?: string | undefined;
  abilities: Abilities;
};

export interface Verdict {
  /** `hold` keeps an agent from stopping. */
  action: 'deny' | 'ask' | 'hold';
  reason: string;
}

/** What Holdgate has to say. It has no way to approve: with no objection, this is empty. */
export interface Outcome {
  verdict?: Verdict;
  /** Answers a prompt in place of the model. */
  answer?: string;
  /** For the model. */
  context?: string;
  /** For the person. */
  notice?: string;
  /** Takes the place of a tool's result, in the form that `Abilities.replaces` names. It is never stored. */
  output?: unknown;
}

export const isGated = (event: Event): boolean =>
  event.kind === 'tool_call' || (event.kind === 'unreadable' && event.gated);
