// Messages of /api/v1. All tolerate unknown fields, so that relays and Workers of different ages work together.

import * as v from 'valibot';
import { Count, Id, TeamName, Timestamp, text } from './common.ts';
import { OwnerVerified } from './owner.ts';
import { MAX_NAME_LENGTH, RecordBase, Variant } from './record.ts';
import { SignerChain, Signers } from './signers.ts';
import { Envelope, PublicKey } from './signing.ts';
import { AllTeams, TeamKey, TeamKeys } from './team.ts';

export const API_PREFIX = '/api/v1';
export const MAX_BATCH_RECORDS = 500;
export const MAX_BATCH_BYTES = 1_000_000;
export const MAX_PAGE_SIZE = 500;

/** On answers to a poll: the fewest seconds that the Worker wants between polls. */
export const POLL_AFTER_HEADER = 'holdgate-poll-after';
/** A poll's feature level. Without it, the device is of 0.1.0, which knows of one team. */
export const LEVEL_HEADER = 'holdgate-level';

export const ApiError = v.object({ error: v.object({ code: v.string(), message: v.string() }) });

export const pageOf = <Item extends v.GenericSchema>(item: Item) =>
  v.object({ items: v.array(item), next: v.nullable(v.string()) });

/** POST /fleet. Repeating it with the same key changes nothing. */
export const FleetRequest = v.object({ public_key: PublicKey });

/** Answers POST and GET /fleet. `serial` is 0 before the first release, and a fleet with one key has no `signers`. */
export const Fleet = v.object({ id: Id, public_key: PublicKey, serial: Count, signers: v.optional(Signers) });
export type Fleet = v.InferOutput<typeof Fleet>;

/** Confirms that the team is intended, although the policy does not name it. */
const NewTeam = v.optional(v.boolean());

/** POST /invites. */
export const InviteRequest = v.object({
  team: v.optional(TeamKey),
  /** In place of `team`, for several. */
  teams: v.optional(TeamKeys),
  new_team: NewTeam,
  /** Whoever joins must sign in, and becomes the device's verified owner. */
  sign_in: v.optional(v.boolean()),
  uses: v.pipe(Count, v.minValue(1)),
  expires_in_seconds: v.pipe(Count, v.minValue(1), v.maxValue(10 * 366 * 86_400)),
  /** For CI runners and dev containers: its devices expire from the list after this much silence. */
  ephemeral_seconds: v.optional(
    v.pipe(Count, v.minValue(3600, 'Expected an hour or more'), v.maxValue(366 * 86_400, 'Expected a year or less')),
  ),
});
export type InviteRequest = v.InferOutput<typeof InviteRequest>;

export const Invite = v.object({
  id: Id,
  token: v.string(),
  expires_at: Timestamp,
  teams: AllTeams,
  sign_in: v.optional(v.boolean()),
  ends_with_sign_in: v.optional(v.boolean()),
});
export type Invite = v.InferOutput<typeof Invite>;

/** POST /enrol, with an invite's token. */
export const EnrolRequest = v.object({ hostname: text(255), user: text(255), owner: v.optional(text(255)) });

export const Enrolled = v.object({
  device: Id,
  token: v.string(),
  team: v.nullable(TeamName),
  teams: AllTeams,
  fleet: Id,
  public_key: PublicKey,
  /** The fleet's earlier keys, since an invite made before a rotation names one of them. */
  former_keys: v.optional(v.array(PublicKey), []),
  signers: v.optional(SignerChain),
});

/** Answers POST /releases, whose body is an envelope with the serial after the fleet's current one. */
export const Published = v.object({ serial: Count });

/** A release, and the part of it that one device is to enforce. */
export const Assignment = v.object({
  release: Envelope,
  team: v.nullable(TeamName),
  teams: AllTeams,
  variant: Variant,
});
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

const Milliseconds = v.pipe(v.number(), v.finite(), v.minValue(0));

/** PUT /device/health, sent when it changes. */
export const Health = v.object({
  version: text(64),
  level: Count,
  platform: text(64),
  /** The signature tells apart two releases of one serial, as a restored server can give out. */
  release: v.nullable(v.object({ serial: Count, variant: Variant, signature: v.optional(text(128)) })),
  /** The version of the fleet's signers that the device enforces. Left out while it trusts the fleet's key alone. */
  signers: v.optional(Count),
  refusal: v.nullable(v.object({ code: text(64), message: text(1000) })),
  agents: v.pipe(
    v.array(
      v.object({
        name: text(64),
        wired: v.boolean(),
        last_event_at: v.nullable(Timestamp),
        wired_at: v.optional(Timestamp),
        /** The agent has begun a session since it was wired and since its last event. */
        missed_session: v.optional(v.boolean()),
        /** Whether its commands run in a sandbox that has the policy's rules. Left out where no policy asks for that. */
        confined: v.optional(v.boolean()),
      }),
    ),
    v.maxLength(32),
  ),
  /** With `lost_unknown`, damage has also taken records that could not be counted, if there were any. */
  outbox: v.object({ pending: Count, lost: Count, lost_unknown: v.optional(v.boolean()) }),
  /** The server has not taken the device's activity, and this many calls wait. Lost calls count in `outbox.lost`. */
  activity_waiting: v.optional(Count),
  /** How long the resident relay took over its latest tool calls. */
  latency: v.optional(v.object({ calls: Count, p50_ms: Milliseconds, p95_ms: Milliseconds })),
  op_failures: v.optional(
    v.pipe(v.array(v.object({ op: text(64), count: Count, last_at: Timestamp })), v.maxLength(64)),
  ),
});
export type Health = v.InferOutput<typeof Health>;

/** What can be wrong with an active device. docs/fleet.md defines each. */
export const DEVICE_PROBLEMS = [
  'silent',
  'unreported',
  'unwired',
  'not_firing',
  'refusing',
  'behind',
  'ahead',
  'unknown_team',
  'first_team_only',
  'signers_unknown',
  'backlog',
  'lost_records',
  'slow',
  'failing_ops',
] as const;
export type DeviceProblem = (typeof DEVICE_PROBLEMS)[number];

/** An active device's problems in one word: whether the newest policy is known to guard its agents. */
export const Standing = v.picklist(['protected', 'observed', 'waiting', 'stale', 'unhooked']);
export type Standing = v.InferOutput<typeof Standing>;

/** PUT /devices/:id/team. */
export const MoveRequest = v.pipe(
  v.object({ team: v.optional(v.nullable(TeamKey)), teams: v.optional(TeamKeys), new_team: NewTeam }),
  v.check(({ team, teams }) => team !== undefined || teams !== undefined, 'Give team, or teams'),
);

/** An item of GET /devices. */
export const Device = v.object({
  id: Id,
  hostname: v.string(),
  user: v.string(),
  owner: v.nullable(v.string()),
  owner_verified: OwnerVerified,
  team: v.nullable(v.string()),
  teams: AllTeams,
  /** `left` by its own `DELETE /device`; `revoked` by an admin's `DELETE /devices/:id`; `expired` if ephemeral and silent. */
  state: v.picklist(['active', 'left', 'revoked', 'expired']),
  enrolled_at: Timestamp,
  last_seen_at: Timestamp,
  health: v.nullable(Health),
  problems: v.array(v.string()),
  standing: v.nullable(Standing),
});
export type Device = v.InferOutput<typeof Device>;

/** An item of GET /releases. */
export const ReleaseSummary = v.object({ serial: Count, level: Count, published_at: Timestamp });
export type ReleaseSummary = v.InferOutput<typeof ReleaseSummary>;

/** Answers GET /releases/:serial. */
export const StoredRelease = v.object({ ...ReleaseSummary.entries, release: Envelope });
export type StoredRelease = v.InferOutput<typeof StoredRelease>;

/** An item of GET /records: what the device wrote, and three fields that only the Worker sets. */
export const StoredRecord = v.looseObject({
  ...RecordBase.entries,
  device: Id,
  team: v.nullable(v.string()),
  teams: AllTeams,
  received_at: Timestamp,
});
export type StoredRecord = v.InferOutput<typeof StoredRecord>;

const Activity = v.object({
  records: v.number(),
  calls: v.object({ allowed: v.number(), refused: v.number(), errors: v.number() }),
  rejects: v.object({ enforced: v.number(), suppressed: v.number(), saved: v.optional(v.number(), 0) }),
});
export type Activity = v.InferOutput<typeof Activity>;

/** Answers GET /stats. `since` and `until` are those asked for, widened to whole hours. */
export const Stats = v.object({
  since: Timestamp,
  until: Timestamp,
  devices: v.object({ active: Count, left: Count, revoked: Count }),
  totals: Activity,
  series: v.array(v.object({ start: Timestamp, ...Activity.entries })),
  rules: v.array(
    v.object({
      op: v.string(),
      rule: v.nullable(v.string()),
      /** Whose policy it was. A server of 0.1.0 does not say. */
      layer: v.optional(v.string()),
      enforced: v.number(),
      suppressed: v.number(),
    }),
  ),
});
export type Stats = v.InferOutput<typeof Stats>;

// Query strings are strict, unlike bodies, because ignoring a misspelt filter would return the wrong rows.

const DEFAULT_PAGE_SIZE = 100;
const PAGE_SIZE_HINT = `Expected a whole number from 1 to ${MAX_PAGE_SIZE}`;
const TIME_HINT = 'Expected a date such as 2026-01-31, or a time with its zone such as 2026-01-31T09:30:00Z';

export const queryOf = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, `Unknown parameter; expected ${Object.keys(entries).join(', ')}`);

export const PageSize = v.optional(
  v.pipe(
    v.string(),
    v.digits(PAGE_SIZE_HINT),
    v.transform(Number),
    v.minValue(1, PAGE_SIZE_HINT),
    v.maxValue(MAX_PAGE_SIZE, PAGE_SIZE_HINT),
  ),
  String(DEFAULT_PAGE_SIZE),
);

export const cursorLike = (pattern: RegExp) =>
  v.pipe(v.string(), v.regex(pattern, 'Expected the `next` of an earlier page'));

/** Gives milliseconds. An offset's "+" arrives as a space when it is typed into a URL unescaped. */
export const Instant = v.pipe(
  v.string(),
  v.regex(/^\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?([Zz]|[-+ ]\d\d:\d\d))?$/, TIME_HINT),
  // `Date` rolls the 31st of February over into March.
  v.check((time) => new Date(time.slice(0, 10)).getUTCDate() === Number(time.slice(8, 10)), 'Expected a real date'),
  v.transform((time) =>
    Date.parse(
      time
        .replace(/ (?=\d\d:\d\d$)/, '+')
        .replace(' ', 'T')
        .toUpperCase(),
    ),
  ),
  v.number('Expected a real time'),
);

export const inTimeOrder = <Query extends { since?: number; until?: number }>() =>
  v.check<Query, string>(({ since = -Infinity, until = Infinity }) => since <= until, 'since is after until');

export const ReleasesQuery = queryOf({
  limit: PageSize,
  cursor: v.optional(v.pipe(cursorLike(/^\d{1,15}$/), v.transform(Number))),
});
export type ReleasesQuery = v.InferOutput<typeof ReleasesQuery>;

/** Words and quoted phrases that must all occur, in any letter case. */
const Search = v.pipe(text(200), v.trim());

export const DevicesQuery = queryOf({
  team: v.optional(TeamKey),
  state: v.optional(Device.entries.state),
  owner: v.optional(text(255)),
  verified: v.optional(v.picklist(['true', 'false'], 'Expected true or false')),
  problem: v.optional(v.picklist(['any', ...DEVICE_PROBLEMS])),
  standing: v.optional(Standing),
  q: v.optional(Search),
  limit: PageSize,
  cursor: v.optional(cursorLike(/^[\da-f]{32}$/)),
});
export type DevicesQuery = v.InferOutput<typeof DevicesQuery>;

export const RECORD_FILTERS = {
  kind: v.optional(RecordBase.entries.kind),
  device: v.optional(Id),
  team: v.optional(TeamKey),
  rule: v.optional(text(MAX_NAME_LENGTH)),
  /** Rejects that this op made by itself, with no rule. */
  op: v.optional(text(MAX_NAME_LENGTH)),
  layer: v.optional(text(MAX_NAME_LENGTH)),
  session: v.optional(text(MAX_NAME_LENGTH)),
  since: v.optional(Instant),
  until: v.optional(Instant),
  suppressed: v.optional(v.picklist(['true', 'false'], 'Expected true or false')),
  saved: v.optional(v.picklist(['true', 'false'], 'Expected true or false')),
  q: v.optional(Search),
};

export const RecordsQuery = v.pipe(
  queryOf({
    ...RECORD_FILTERS,
    order: v.optional(v.picklist(['newest', 'oldest', 'arrival']), 'newest'),
    limit: PageSize,
    cursor: v.optional(
      v.pipe(
        cursorLike(/^\d{1,15}_-?\d{1,15}$/),
        v.transform((cursor) => ({ seq: Number(cursor.split('_')[0]), at: Number(cursor.split('_')[1]) })),
      ),
    ),
  }),
  inTimeOrder(),
);
export type RecordsQuery = v.InferOutput<typeof RecordsQuery>;

export const StatsQuery = v.pipe(
  queryOf({
    team: v.optional(TeamKey),
    since: v.optional(Instant),
    until: v.optional(Instant),
    interval: v.optional(v.picklist(['hour', 'day']), 'day'),
  }),
  inTimeOrder(),
);
export type StatsQuery = v.InferOutput<typeof StatsQuery>;
