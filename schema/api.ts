// Messages of /api/v1. All tolerate unknown fields, so that relays and Workers of different ages work together.
import * as v from 'valibot';
import { Count, Id, TeamName, Timestamp, text } from './common.ts';
import { Variant } from './record.ts';
import { Envelope, PublicKey } from './signing.ts';

export const API_PREFIX = '/api/v1';
export const MAX_BATCH_RECORDS = 500;
export const MAX_BATCH_BYTES = 1_000_000;
export const MAX_PAGE_SIZE = 500;

/** On answers to a poll: the fewest seconds that the Worker wants between polls. */
export const POLL_AFTER_HEADER = 'holdgate-poll-after';

export const ApiError = v.object({ error: v.object({ code: v.string(), message: v.string() }) });

export const pageOf = <Item extends v.GenericSchema>(item: Item) =>
  v.object({ items: v.array(item), next: v.nullable(v.string()) });

/** POST /fleet. Repeating it with the same key changes nothing. */
export const FleetRequest = v.object({ public_key: PublicKey });

/** Answers POST and GET /fleet. `serial` is 0 before the first release. */
export const Fleet = v.object({ id: Id, public_key: PublicKey, serial: Count });
export type Fleet = v.InferOutput<typeof Fleet>;

/** POST /invites. */
export const InviteRequest = v.object({
  team: v.optional(TeamName),
  uses: v.pipe(Count, v.minValue(1)),
  expires_in_seconds: v.pipe(Count, v.minValue(1), v.maxValue(10 * 366 * 86_400)),
});

export const Invite = v.object({ id: Id, token: v.string(), expires_at: Timestamp });

/** POST /enrol, with an invite's token. */
export const EnrolRequest = v.object({ hostname: text(255), user: text(255), owner: v.optional(text(255)) });

export const Enrolled = v.object({
  device: Id,
  token: v.string(),
  team: v.nullable(TeamName),
  fleet: Id,
  public_key: PublicKey,
});

/** Answers POST /releases, whose body is an envelope with the serial after the fleet's current one. */
export const Published = v.object({ serial: Count });

/** Answers GET /device/release, with an ETag: 304 when unchanged, 204 before the first release. */
export const Assignment = v.object({ release: Envelope, team: v.nullable(TeamName), variant: Variant });
export type Assignment = v.InferOutput<typeof Assignment>;

/** POST /device/records. Records are checked one by one, so that a bad one cannot jam the rest. */
export const Batch = v.object({ records: v.pipe(v.array(v.unknown()), v.maxLength(MAX_BATCH_RECORDS)) });

/** Every record of the batch is now stored, except those refused, which are named by their place in it. */
export const BatchReceipt = v.object({
  stored: Count,
  duplicates: Count,
  refused: v.array(v.object({ index: Count, reason: v.string() })),
});
export type BatchReceipt = v.InferOutput<typeof BatchReceipt>;

/** PUT /device/health, sent when it changes. */
export const Health = v.object({
  version: text(64),
  level: Count,
  platform: text(64),
  release: v.nullable(v.object({ serial: Count, variant: Variant })),
  refusal: v.nullable(v.object({ code: text(64), message: text(1000) })),
  agents: v.pipe(
    v.array(v.object({ name: text(64), wired: v.boolean(), last_event_at: v.nullable(Timestamp) })),
    v.maxLength(32),
  ),
  outbox: v.object({ pending: Count, lost: Count }),
});
export type Health = v.InferOutput<typeof Health>;

/** An item of GET /devices. */
export const Device = v.object({
  id: Id,
  hostname: v.string(),
  user: v.string(),
  owner: v.nullable(v.string()),
  team: v.nullable(v.string()),
  /** `left` by its own `DELETE /device`; `revoked` by an admin's `DELETE /devices/:id`. */
  state: v.picklist(['active', 'left', 'revoked']),
  enrolled_at: Timestamp,
  last_seen_at: Timestamp,
  health: v.nullable(Health),
});
export type Device = v.InferOutput<typeof Device>;
