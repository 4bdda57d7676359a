// An exception lifts one rule on one device for a limited time: for the targets that it names, or else for everything.

import * as v from 'valibot';
import { cursorLike, Device, PageSize, queryOf } from './api.ts';
import { Count, durationMs, Id, Timestamp, text } from './common.ts';
import { canPoll } from './device-state.ts';
import { OwnerVerified } from './owner.ts';
import type { CompiledRule } from './policy.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { AllTeams, TeamKey } from './team.ts';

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

export const MAX_TARGETS = 20;
export const MAX_TARGET_LENGTH = 1000;

/** One host, path, command or tool that a narrow exception covers. */
export const Target = v.object({
  kind: v.pipe(v.string(), v.regex(/^[a-z_]{1,32}$/)),
  /** Null where the policy's `privacy` or `scope` keeps it on the device. */
  text: v.nullable(text(MAX_TARGET_LENGTH)),
  /** Only the device can make this from a call, so it gives away nothing that `text` leaves out. */
  key: v.pipe(v.string(), v.regex(/^[\da-f]{64}$/)),
});
export type Target = v.InferOutput<typeof Target>;

export const Targets = v.pipe(v.array(Target), v.minLength(1), v.maxLength(MAX_TARGETS));

/** POST /device/exceptions/narrow. It has its own route, since a server of 0.1.0 would drop `only` and lift the whole rule. */
export const NarrowRequest = v.object({ ...ExceptionRequest.entries, only: Targets });

/** The state in which a narrow grant reaches its device. A device of 0.1.0 does not know it, and so lifts nothing. */
export const GRANTED_IN_PART = 'granted_in_part';

const TARGET_WORDS = new Map([
  ['host', ['contacting', 'one host']],
  ['read', ['reading', 'one path']],
  ['write', ['writing', 'one path']],
  ['delete', ['deleting', 'one path']],
  ['command', ['running', 'one command']],
  ['tool', ['using', 'one tool']],
]);

/** Such as `contacting`, and what to say in place of a text that is withheld. */
export function wordsForTarget({ kind }: Pick<Target, 'kind'>): { verb: string; withheld: string } {
  const [verb = 'making the call', noun = 'that was refused'] = TARGET_WORDS.get(kind) ?? [];
  return { verb, withheld: `${noun} (not named, for privacy)` };
}

function describeTarget(target: Pick<Target, 'kind' | 'text'>): string {
  const { verb, withheld } = wordsForTarget(target);
  return `${verb} ${target.text ?? withheld}`;
}

/** How much of its rule an exception lifts, in words. */
export const describeExtent = (only: readonly Pick<Target, 'kind' | 'text'>[] | undefined): string =>
  only ? `only ${only.map(describeTarget).join('; ')}` : 'the whole rule';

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
  /** Left out when it lifts the whole rule. */
  only: v.optional(Targets),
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
    owner_verified: OwnerVerified,
    team: v.nullable(v.string()),
    teams: AllTeams,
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
