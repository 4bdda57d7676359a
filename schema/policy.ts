import * as v from 'valibot';
import { Duration, TeamName } from './common.ts';
import { Match } from './match.ts';
import { Ops } from './ops.ts';

export const Mode = v.picklist(['observe', 'enforce']);
export type Mode = v.InferOutput<typeof Mode>;

export const OnError = v.picklist(['deny', 'allow']);
export type OnError = v.InferOutput<typeof OnError>;

export const RuleAction = v.picklist(['deny', 'ask', 'warn']);
export type RuleAction = v.InferOutput<typeof RuleAction>;

export const CompiledRule = v.strictObject({
  id: v.string(),
  action: RuleAction,
  reason: v.string(),
  instead: v.optional(v.string()),
  match: Match,
  mode: v.optional(Mode),
  on_error: v.optional(OnError),
  exceptions: v.optional(v.strictObject({ max: Duration, by: v.picklist(['approver', 'user']) })),
});
export type CompiledRule = v.InferOutput<typeof CompiledRule>;

/** What is signed and stored: packs expanded, defaults filled, examples left out. */
export const CompiledPolicy = v.strictObject({
  version: v.literal(1),
  mode: Mode,
  on_error: OnError,
  executor: Mode,
  contact: v.optional(v.string()),
  scope: v.optional(v.strictObject({ repos: v.array(v.string()) })),
  rules: v.array(CompiledRule),
  ops: Ops,
  teams: v.record(TeamName, v.strictObject({ rules: v.array(CompiledRule), ops: Ops })),
});
export type CompiledPolicy = v.InferOutput<typeof CompiledPolicy>;
