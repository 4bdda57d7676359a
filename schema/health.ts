// How rules are doing, and who has no device.

import * as v from 'valibot';
import { Instant, inTimeOrder, PageSize, queryOf } from './api.ts';
import { Count, Timestamp, text } from './common.ts';
import { TeamKey } from './team.ts';

export const RuleHealthQuery = v.pipe(
  queryOf({ team: v.optional(TeamKey), since: v.optional(Instant), until: v.optional(Instant) }),
  inTimeOrder(),
);
export type RuleHealthQuery = v.InferOutput<typeof RuleHealthQuery>;

export const RuleHealth = v.object({
  rule: v.string(),
  /** False for a rule of an earlier release. */
  in_policy: v.boolean(),
  enforced: v.number(),
  suppressed: v.number(),
  exceptions: v.number(),
  overrides: v.number(),
  reports: v.number(),
  /** The start of the last hour in which it fired, in any period, for the team asked about. Null when it never has. */
  last_fired_at: v.nullable(Timestamp),
});
export type RuleHealth = v.InferOutput<typeof RuleHealth>;

/** Answers GET /rules. */
export const RuleHealthReport = v.object({ since: Timestamp, until: Timestamp, items: v.array(RuleHealth) });
export type RuleHealthReport = v.InferOutput<typeof RuleHealthReport>;

export const MAX_ROSTER_BYTES = 750_000;

/** Owners are compared in this form, since people type an address in any case. */
export const ownerKey = (owner: string): string => owner.trim().toLowerCase().normalize('NFC').toWellFormed();

export const Owner = v.pipe(text(255), v.trim(), v.nonEmpty('Expected an owner'));

/** PUT /roster. It replaces the last one. */
export const RosterRequest = v.object({ owners: v.array(Owner) });

export const RosterSummary = v.object({ owners: Count, missing: Count });
export type RosterSummary = v.InferOutput<typeof RosterSummary>;

export const MissingOwner = v.object({ owner: v.string() });
export type MissingOwner = v.InferOutput<typeof MissingOwner>;

export const MissingQuery = queryOf({ limit: PageSize, cursor: v.optional(text(1000)) });
export type MissingQuery = v.InferOutput<typeof MissingQuery>;
