// A release as 0.1.0 read it, less the settings that no pack can bring. Never edit it.
import * as v from 'valibot';
import { Match } from './match.ts';

const Mode = v.picklist(['observe', 'enforce']);

const Rule = v.strictObject({
  id: v.string(),
  action: v.picklist(['deny', 'ask', 'warn']),
  reason: v.string(),
  instead: v.optional(v.string()),
  match: Match,
  mode: v.optional(Mode),
});

const section = { rules: v.array(Rule), ops: v.strictObject({}) };

const Policy = v.strictObject({
  version: v.literal(1),
  mode: Mode,
  on_error: v.picklist(['deny', 'allow']),
  executor: Mode,
  ...section,
  teams: v.record(v.string(), v.strictObject(section)),
});

export const Release = v.object({
  format: v.literal(1),
  fleet: v.string(),
  serial: v.number(),
  level: v.literal(1),
  created_at: v.string(),
  stable: Policy,
  candidate: v.optional(Policy),
});
