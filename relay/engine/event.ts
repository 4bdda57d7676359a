import type { ToolCall } from '../effects/call.ts';
import type { Actor } from './rule-set.ts';

export const GEAR_ENDINGS = ['condition_met', 'iteration_cap'] as const;

/** A gear is an orchestrator's loop of stages, which runs until its condition holds or it has used its iterations. */
export type GearDetail =
  | { kind: 'gear_stage_complete'; gear: string; stage: string; exitCode?: number; summary?: string }
  | {
      kind: 'gear_complete';
      gear: string;
      ending: (typeof GEAR_ENDINGS)[number];
      iterations?: number;
      /** What the gear did or found. */
      summary?: string;
    };

export type EventDetail =
  | GearDetail
  | { kind: 'tool_call'; call: ToolCall }
  | { kind: 'tool_result'; call: ToolCall; failed: boolean }
  | { kind: 'prompt'; prompt: string }
  | { kind: 'session_start'; source: string }
  | { kind: 'session_end' }
  | { kind: 'stop' }
  | { kind: 'subagent_start' }
  | { kind: 'subagent_stop' }
  | { kind: 'pre_compact' }
  | { kind: 'post_compact' }
  | { kind: 'other' }
  /** The payload made no sense. `gated` is false only when it is known not to have been a tool call. */
  | { kind: 'unreadable'; problem: string; gated: boolean };

/** What the agent will do with an answer to this event. */
export interface Abilities {
  ask: boolean;
  /** Characters of context that reach the model whole; 0 where none does. */
  context: number;
}

/** One hook event, in terms that no agent owns. */
export type Event = EventDetail & {
  agent: string;
  /** The agent's own name for the event. */
  name: string;
  session: string;
  cwd: string | undefined;
  actor: Actor;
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
}

export const isGated = (event: Event): boolean =>
  event.kind === 'tool_call' || (event.kind === 'unreadable' && event.gated);
