import type { CompiledPolicy, OnError } from '../../schema/policy.ts';
import type { LayerName } from '../../schema/record.ts';
import type { RuleSet } from '../rules/rule-set.ts';

/** One policy, ready to judge with. Each is judged alone, so a lower layer cannot loosen a higher one. */
export interface ActiveLayer {
  name: LayerName;
  policy: CompiledPolicy;
  rules: RuleSet;
  /** Says what of the policy is not in force as written, and the fix. */
  caveat?: string | undefined;
}

/** A policy that was set but cannot be read. */
export interface BrokenLayer {
  name: LayerName;
  /** Names the cause and the fix. */
  problem: string;
  onError: OnError;
  /** It stands in for the policy that a program's call needs and nobody has set. */
  isAbsent?: boolean;
}

export type Layer = ActiveLayer | BrokenLayer;

export const isActive = (layer: Layer): layer is ActiveLayer => 'policy' in layer;

/** What becomes of a tool call when this policy cannot be read at all. */
export const onUnreadable = (policy: CompiledPolicy): OnError =>
  policy.mode === 'observe' ? 'allow' : policy.on_error;
