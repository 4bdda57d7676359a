// An exception switches one rule off on one device for a limited time.

import * as v from 'valibot';
import { cursorLike, Device, PageSize, queryOf } from './api.ts';
import { Count, durationMs, Id, Timestamp, text } from './common.ts';
import { canPoll } from './device-state.ts';
import type { CompiledRule } from './policy.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { TeamKey } from './team.ts';

export const Reason = v.pipe(
  v.string(),
  v.trim(),
  v.minLength(1, 'A reason cannot be empty'),
  v.maxLength(1000, 'A reason is at most 1,000 characters'),
);

const Seconds = v.pipe(Count, v.minValue(1));

/** POST /device/exceptions. Without `seconds`, as long as the rule allows. */
export const ExceptionRequest = v.object({ rule: text(MAX_NAME_LENGTH), reason: Reason, seconds: v.optional(Seconds) });
export type ExceptionRequest = v.InferOutput<typeof ExceptionRequest>;

/** POST /exceptions/:id/grant. Without `seconds`, as long as was asked. */
export const GrantRequest = v.object({ seconds: v.optional(Seconds), note: v.optional(Reason) });
export type GrantRequest = v.InferOutput<typeof GrantRequest>;

/** POST /exceptions/:id/refuse and /revoke. */
export const DecisionRequest = v.object({ note: v.optional(Reason) });
export type DecisionRequest = v.InferOutput<typeof DecisionRequest>;

/** `expired`: a grant that ran out, or a request that nobody answered. */
const ExceptionState = v.picklist(['pending', 'granted', 'refused', 'revoked', 'expired']);

/** What a device learns of its own request. It treats a state that it does not know as not granted. */
export const ExceptionNotice = v.object({
  id: Id,
  rule: text(MAX_NAME_LENGTH),
  state: text(32),
  decided_at: v.nullable(Timestamp),
  decided_by: v.nullable(text(MAX_NAME_LENGTH)),
  note: v.nullable(text(1000)),
  /** When a grant ends, or a request lapses. */
  expires_at: Timestamp,
});
export type ExceptionNotice = v.InferOutput<typeof ExceptionNotice>;

/** An item of GET /exceptions. */
export const Exception = v.object({
  ...ExceptionNotice.entries,
  state: ExceptionState,
  device: v.object({
    id: Id,
    hostname: v.string(),
    owner: v.string(),
    team: v.nullable(v.string()),
    state: v.optional(Device.entries.state, 'active'),
  }),
  reason: v.string(),
  requested_at: Timestamp,
  requested_seconds: Count,
  /** The longest duration that the rule allowed when the request was made. */
  max_seconds: Count,
});
export type Exception = v.InferOutput<typeof Exception>;

export const ExceptionsQuery = queryOf({
  state: v.optional(ExceptionState),
  device: v.optional(Id),
  team: v.optional(TeamKey),
  rule: v.optional(text(MAX_NAME_LENGTH)),
  limit: PageSize,
  cursor: v.optional(cursorLike(/^[\da-f]{32}$/)),
});
export type ExceptionsQuery = v.InferOutput<typeof ExceptionsQuery>;

/** In milliseconds, and 0 when none allows it. Rules can share an id, and each is lifted only within its own limit. */
export const longestException = (rules: readonly CompiledRule[], id: string): number =>
  Math.max(0, ...rules.flatMap((rule) => (rule.id === id && rule.exceptions ? [durationMs(rule.exceptions.max)] : [])));

/** A device that no longer polls keeps a grant until it runs out. */
export const canBeEnded = ({ state, device }: Exception): boolean => state === 'granted' && canPoll(device.state);
