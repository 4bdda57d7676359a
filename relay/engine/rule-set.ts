import type { CompiledRule } from '../../schema/policy.ts';
import type { ToolCall } from '../effects/call.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';

export interface Actor {
  /** Set only inside a subagent. */
  id?: string;
  type?: string;
}

/** What rules are judged against: a tool call with its steps, or a prompt. */
export type Subject = { actor: Actor; world: World } & (
  | { call: ToolCall; steps: readonly Step[] }
  | { prompt: string }
);

export interface Hit {
  rule: CompiledRule;
  /** The offending part, in one line. Never a file's content or a prompt's text. */
  evidence: string;
  /** Set when the rule could not be judged, in which case `on_error` decides. */
  error?: unknown;
}

export interface RuleSet {
  /** At most one hit for each rule, in the policy's order. */
  match(subject: Subject): Hit[];
}

export declare function createRuleSet(rules: readonly CompiledRule[]): RuleSet;
