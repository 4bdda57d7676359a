// Times are milliseconds since 1970. After a change here, run `drizzle-kit generate --name WHAT`.
import { sql } from 'drizzle-orm';
import { check, index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core';
import { type Person, ROLES } from '../../schema/access.ts';
import type { Health } from '../../schema/api.ts';
import type { Target } from '../../schema/exception.ts';
import { FINDING_SOURCES } from '../../schema/ops/coordination.ts';
import { PROPOSAL_KINDS } from '../../schema/proposal.ts';
import { type Evidence, ROLLOUT_STATES, type RolloutPlan } from '../../schema/rollout.ts';
import type { Approval } from '../../schema/signing.ts';

export const fleet = sqliteTable(
  'fleet',
  {
    singleton: integer('singleton').primaryKey(),
    id: text('id').notNull(),
    publicKey: text('public_key').notNull(),
    createdAt: integer('created_at').notNull(),
  },
  () => [check('one_fleet', sql`singleton = 1`)],
);

export const releases = sqliteTable('releases', {
  serial: integer('serial').primaryKey(),
  level: integer('level').notNull(),
  publishedAt: integer('published_at').notNull(),
  signature: text('signature').notNull(),
  payload: text('payload').notNull(),
  /** Null for a release that only the fleet's key signed. */
  signatures: text('signatures', { mode: 'json' }).$type<Approval[]>(),
});

/** The chain of the fleet's signers. Each set is approved by itself and by the one before. */
export const signerSets = sqliteTable('signer_sets', {
  version: integer('version').primaryKey(),
  changedAt: integer('changed_at').notNull(),
  signature: text('signature').notNull(),
  signatures: text('signatures', { mode: 'json' }).$type<Approval[]>().notNull(),
  payload: text('payload').notNull(),
});

/** Releases and changes of signers that have been put to the signers. */
export const proposals = sqliteTable('proposals', {
  number: integer('number').primaryKey({ autoIncrement: true }),
  id: text('id').notNull().unique(),
  kind: text('kind', { enum: PROPOSAL_KINDS }).notNull(),
  state: text('state', { enum: ['waiting', 'published', 'withdrawn'] }).notNull(),
  serial: integer('serial').notNull(),
  /** The release and the version of the signers that it builds on. */
  baseSerial: integer('base_serial').notNull(),
  baseSigners: integer('base_signers').notNull(),
  plan: text('plan', { mode: 'json' }).$type<RolloutPlan>(),
  missing: integer('missing').notNull(),
  proposedAt: integer('proposed_at').notNull(),
  proposedBy: text('proposed_by').notNull(),
  closedAt: integer('closed_at'),
  fleetSignature: text('fleet_signature'),
  payload: text('payload').notNull(),
});

/** `name` is the signer's name at the time. */
export const approvals = sqliteTable(
  'approvals',
  {
    proposal: text('proposal').notNull(),
    key: text('key').notNull(),
    name: text('name').notNull(),
    signature: text('signature').notNull(),
    at: integer('at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.proposal, table.key] })],
);

/** Holdgate's own tarball, in parts that fit a row. Text, since D1 hands a blob over as an array of numbers. */
export const packageParts = sqliteTable(
  'package_parts',
  {
    sha256: text('sha256').notNull(),
    part: integer('part').notNull(),
    uploadedAt: integer('uploaded_at').notNull(),
    base64: text('base64').notNull(),
  },
  (table) => [primaryKey({ columns: [table.sha256, table.part] })],
);

/** The chain of signing keys. Each is signed by the one before, and the first by the fleet's original key. */
export const rotations = sqliteTable('rotations', {
  number: integer('number').primaryKey(),
  rotatedAt: integer('rotated_at').notNull(),
  signature: text('signature').notNull(),
  payload: text('payload').notNull(),
});

export const tokens = sqliteTable('tokens', {
  id: text('id').primaryKey(),
  tokenHash: text('token_hash').notNull().unique(),
  name: text('name').notNull(),
  role: text('role', { enum: ROLES }).notNull(),
  createdAt: integer('created_at').notNull(),
  createdBy: text('created_by').notNull(),
  expiresAt: integer('expires_at'),
  revokedAt: integer('revoked_at'),
  lastUsedAt: integer('last_used_at'),
});
export type TokenRow = typeof tokens.$inferSelect;

/** Browsers that are signed in to the dashboard. `key` is a hash of the cookie. */
export const signIns = sqliteTable('sign_ins', {
  key: text('key').primaryKey(),
  /** Null for the server's own secret. */
  tokenHash: text('token_hash'),
  expiresAt: integer('expires_at').notNull(),
});

/** People who signed in through the identity provider, in a browser or with `fleet login`. */
export const personSignIns = sqliteTable('person_sign_ins', {
  id: text('id').primaryKey(),
  tokenHash: text('token_hash').notNull().unique(),
  /** As the provider last described them. */
  person: text('person', { mode: 'json' }).$type<Person>().notNull(),
  /** The machine that ran `fleet login`, in its own words. Null for a browser. */
  hostname: text('hostname'),
  /** Encrypted. Null if the provider gave none, and once the sign-in has ended. */
  refreshToken: text('refresh_token'),
  createdAt: integer('created_at').notNull(),
  checkedAt: integer('checked_at').notNull(),
  /** Until this time, one request is asking the provider and no other may. */
  checkingUntil: integer('checking_until').notNull().default(0),
  expiresAt: integer('expires_at').notNull(),
  endedBecause: text('ended_because'),
});
export type PersonSignInRow = typeof personSignIns.$inferSelect;

/** API tokens that a person made, directly or with another such token. */
export const tokenMakers = sqliteTable('token_makers', {
  /** The id of an API token or of an invite. */
  token: text('token').primaryKey(),
  person: text('person', { mode: 'json' }).$type<Person>().notNull(),
  /** The sign-in with which the token ends. Null once another admin has kept the token. */
  signIn: text('sign_in'),
  /** The expiry that was asked for, which the token gets when it is kept. */
  wantedExpiry: integer('wanted_expiry'),
});

/** Commands that wait for a person to sign in and confirm in a browser. */
export const handOffs = sqliteTable(
  'hand_offs',
  {
    code: text('code').primaryKey(),
    secretHash: text('secret_hash').notNull().unique(),
    purpose: text('purpose').notNull(),
    /** The id of what the purpose concerns, such as an invite. */
    about: text('about'),
    hostname: text('hostname').notNull(),
    address: text('address'),
    state: text('state', { enum: ['waiting', 'confirmed', 'refused', 'collected'] }).notNull(),
    /** When confirmed, who did it, encrypted. When refused, why. */
    result: text('result'),
    expiresAt: integer('expires_at').notNull(),
  },
  (table) => [index('hand_offs_by_expiry').on(table.expiresAt)],
);
export type HandOffRow = typeof handOffs.$inferSelect;

/** The dashboard's forms of the last few minutes, so that one that is sent twice acts once. */
export const sentForms = sqliteTable('sent_forms', {
  key: text('key').primaryKey(),
  /** Encrypted, and null while the first request is at work. */
  result: text('result'),
  expiresAt: integer('expires_at').notNull(),
});

export const auditLog = sqliteTable('audit_log', {
  seq: integer('seq').primaryKey({ autoIncrement: true }),
  at: integer('at').notNull(),
  actorId: text('actor_id').notNull(),
  actorName: text('actor_name').notNull(),
  action: text('action').notNull(),
  target: text('target'),
  detail: text('detail', { mode: 'json' }).$type<Record<string, unknown>>().notNull(),
});

export const events = sqliteTable('events', {
  seq: integer('seq').primaryKey({ autoIncrement: true }),
  at: integer('at').notNull(),
  type: text('type').notNull(),
  text: text('text').notNull(),
  data: text('data', { mode: 'json' }).$type<Record<string, unknown>>().notNull(),
});

/** How far each outside receiver has got. */
export const deliveries = sqliteTable('deliveries', {
  sink: text('sink').primaryKey(),
  /** The `seq` of the last record or event that it is done with. */
  cursor: integer('cursor').notNull().default(0),
  /** Nothing is sent before this time: a run is under way, or the last one failed. */
  notBefore: integer('not_before').notNull().default(0),
  failures: integer('failures').notNull().default(0),
  /** Items that the receiver refused for good. */
  dropped: integer('dropped').notNull().default(0),
  deliveredAt: integer('delivered_at'),
  error: text('error'),
  /** Still set when the next run comes, this shows that the last one was killed. */
  running: integer('running', { mode: 'boolean' }).notNull().default(false),
  /** The most items that a run takes, once one has been killed. */
  runSize: integer('run_size'),
});

/** Who should have a device. `key` is the owner as it is compared. */
export const roster = sqliteTable('roster', { key: text('key').primaryKey(), owner: text('owner').notNull() });

/** Erased devices whose records are still being deleted. An erasure without a device has ''. */
export const erasures = sqliteTable('erasures', {
  device: text('device').primaryKey(),
  /** The database's files have been rewritten since its last record was deleted. */
  scrubbed: integer('scrubbed', { mode: 'boolean' }).notNull().default(false),
});

/** The objects in the bucket that hold records. */
export const archiveObjects = sqliteTable(
  'archive_objects',
  {
    key: text('key').primaryKey(),
    /** Its stretch of the arrival order. Both are 0 for an object that was found after a restore. */
    firstSeq: integer('first_seq').notNull(),
    lastSeq: integer('last_seq').notNull(),
    firstArrival: integer('first_arrival').notNull(),
    lastArrival: integer('last_arrival').notNull(),
    /** The times that its records are filed under. */
    firstAt: integer('first_at').notNull().default(0),
    lastAt: integer('last_at').notNull().default(0),
    /** How many erasures have marked it since it was last rewritten. */
    stale: integer('stale').notNull().default(0),
    /** The end of each of its devices' ids, between spaces. Null when it has not been read yet. */
    holders: text('holders'),
  },
  (table) => [
    index('archive_objects_in_order').on(table.lastSeq),
    index('archive_objects_by_age').on(table.firstArrival),
    index('archive_objects_stale').on(table.stale).where(sql`stale > 0`),
  ],
);

/** One row, once the archive job has run. */
export const archiveState = sqliteTable('archive_state', {
  singleton: integer('singleton').primaryKey(),
  /** Every record up to this `seq` has been copied to the bucket. */
  archivedThrough: integer('archived_through').notNull().default(0),
  /** The most records that a new object takes. */
  objectSize: integer('object_size').notNull(),
  /** 0 unless a run is under way, or was killed. */
  leasedUntil: integer('leased_until').notNull(),
  /** When the bucket is next compared with the index, and where that goes on from. */
  sweepAt: integer('sweep_at').notNull().default(0),
  sweepCursor: text('sweep_cursor'),
  /** The first day whose activity has not been compared with its index, and where in that day to go on. */
  activitySweepDay: integer('activity_sweep_day'),
  activitySweepCursor: text('activity_sweep_cursor'),
  /** Why the last run failed. */
  error: text('error'),
});

/** How many records each device lost to the size limit, by UTC day. Old totals and releases go under the device ''. */
export const evictions = sqliteTable(
  'evictions',
  { day: integer('day').notNull(), device: text('device').notNull(), records: integer('records').notNull() },
  (table) => [primaryKey({ columns: [table.day, table.device] })],
);

/** The size at which D1 refused to grow, which is the only sign that a Worker gets of its plan. */
export const fullSizes = sqliteTable('full_sizes', {
  at: integer('at').primaryKey(),
  bytes: integer('bytes').notNull(),
  /** Filled only by a trial write, which deletes its own row. */
  padding: text('padding'),
});

export const invites = sqliteTable('invites', {
  id: text('id').primaryKey(),
  tokenHash: text('token_hash').notNull().unique(),
  team: text('team'),
  uses: integer('uses').notNull(),
  used: integer('used').notNull().default(0),
  createdAt: integer('created_at').notNull(),
  expiresAt: integer('expires_at').notNull(),
  revokedAt: integer('revoked_at'),
  /** Its devices expire after this much silence. */
  ephemeralMs: integer('ephemeral_ms'),
  /** Whoever joins with it must sign in. */
  signIn: integer('sign_in', { mode: 'boolean' }).notNull().default(false),
});
export type InviteRow = typeof invites.$inferSelect;

/** A query must repeat this exact condition to use the partial index. */
export const LISTED_DEVICE = sql`state in ('active', 'left')`;

/** Nothing that changes often is indexed, so that an update writes one row. */
export const devices = sqliteTable(
  'devices',
  {
    id: text('id').primaryKey(),
    tokenHash: text('token_hash').notNull().unique(),
    invite: text('invite').notNull(),
    hostname: text('hostname').notNull(),
    user: text('user').notNull(),
    owner: text('owner'),
    team: text('team'),
    state: text('state', { enum: ['active', 'left', 'revoked', 'expired'] }).notNull(),
    enrolledAt: integer('enrolled_at').notNull(),
    lastSeenAt: integer('last_seen_at').notNull(),
    health: text('health', { mode: 'json' }).$type<Health>(),
    /** The owner's name, normalised for comparison. */
    ownerKey: text('owner_key'),
    /** The issuer and subject of a verified owner, whose address is then in `owner`. Null for a self-declared one. */
    ownerId: text('owner_id'),
    /** Those of its teams that it is in only through its owner's groups. */
    groupTeam: text('group_team'),
  },
  (table) => [
    index('devices_by_invite').on(table.invite).where(LISTED_DEVICE),
    index('devices_by_verified_owner').on(table.ownerId).where(sql`owner_id is not null`),
  ],
);
export type DeviceRow = typeof devices.$inferSelect;

// A query must repeat these exact expressions to use their indexes.

export const IS_REJECT = sql`+kind = 'reject'`;
/** What an op refused by itself. */
export const REJECT_WITHOUT_RULE = sql`rule is null and +kind = 'reject'`;
/** The record's id does not start with the time that it is filed under. */
export const ID_HIDES_TIME = sql`substr(id, 1, 12) != printf('%012x', at)`;
export const TEAM_OR_NONE = sql`case when team is null then '' else team end`;

/**
 * D1 bills a written row for each index that a record enters. So a filter's index leaves out the records that lack
 * its field, and teams and kinds share one: a list that leaves either open merges its ranges.
 */
export const records = sqliteTable(
  'records',
  {
    /** Arrival order. Never reused, so a cursor stays true when records are deleted. See record-numbers.ts. */
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    device: text('device').notNull(),
    /** The device's team when the record arrived. */
    team: text('team'),
    receivedAt: integer('received_at').notNull(),
    id: text('id').notNull(),
    kind: text('kind').notNull(),
    /** The time that the record is filed under: its `ts`, or its arrival when the device's clock was ahead. */
    at: integer('at').notNull(),
    rule: text('rule'),
    session: text('session'),
    /** The whole record as JSON. */
    body: text('body').notNull(),
  },
  (table) => [
    uniqueIndex('records_identity').on(table.device, table.id).where(ID_HIDES_TIME),
    index('records_by_team_and_kind').on(TEAM_OR_NONE, table.kind, table.at),
    index('rejects_by_time').on(table.at).where(IS_REJECT),
    index('records_by_device').on(table.device, table.at),
    index('records_by_rule').on(table.rule, table.at).where(sql`rule is not null`),
    index('records_by_session').on(table.session, table.at).where(sql`session is not null`),
    index('records_by_op').on(sql`body ->> 'op'`, table.at).where(REJECT_WITHOUT_RULE),
  ],
);

/** One row. A trigger keeps in it the highest `seq` that was deleted from the end of `records`. */
export const recordNumbers = sqliteTable('record_numbers', { lastDeleted: integer('last_deleted').notNull() });

// Roll-ups. Their keys hold '' for no team or rule, since NULLs never conflict. Their counters are REAL, which is
// exact up to 2^53 and cannot overflow whatever a device claims. The migrations make the three that are kept by time
// WITHOUT ROWID, which drizzle cannot say, so that a new row needs no index entry.

export const hourlyActivity = sqliteTable(
  'hourly_activity',
  {
    hour: integer('hour').notNull(),
    team: text('team').notNull(),
    records: real('records').notNull(),
    allowed: real('allowed').notNull(),
    refused: real('refused').notNull(),
    errors: real('errors').notNull(),
    enforced: real('enforced').notNull(),
    suppressed: real('suppressed').notNull(),
    /** Those of the suppressed that passed because undo had saved what they destroy. */
    saved: real('saved').notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.hour, table.team] })],
);

const ruleTotals = (name: string) =>
  sqliteTable(
    name,
    {
      hour: integer('hour').notNull(),
      team: text('team').notNull(),
      op: text('op').notNull(),
      rule: text('rule').notNull(),
      /** Whose policy it was, since a user's own rule can have the same id as one of the fleet's. */
      layer: text('layer').notNull().default('fleet'),
      enforced: real('enforced').notNull(),
      suppressed: real('suppressed').notNull(),
      exceptions: real('exceptions').notNull().default(0),
      overrides: real('overrides').notNull().default(0),
      reports: real('reports').notNull().default(0),
    },
    (table) => [primaryKey({ columns: [table.hour, table.team, table.op, table.rule, table.layer] })],
  );

export const hourlyRules = ruleTotals('hourly_rules');
/** The same by UTC day, with its first hour as `hour`, so that a month costs little more to read than a day. */
export const dailyRules = ruleTotals('daily_rules');

/** When each of the fleet's rules last fired in each team. It outlives the roll-ups, so that "never" means never. */
export const rulesFired = sqliteTable(
  'rules_fired',
  { rule: text('rule').notNull(), team: text('team').notNull().default(''), hour: integer('hour').notNull() },
  (table) => [primaryKey({ columns: [table.rule, table.team] })],
);

/** Admin mail, as it was signed. */
export const mail = sqliteTable(
  'mail',
  {
    /** Never reused, since devices remember messages by it. */
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    id: text('id').notNull().unique(),
    /** `fleet`, `team:NAME` or `device:ID`. */
    audience: text('audience').notNull(),
    expiresAt: integer('expires_at').notNull(),
    signature: text('signature').notNull(),
    payload: text('payload').notNull(),
  },
  (table) => [index('mail_by_audience').on(table.audience)],
);

/** One for each release that has a candidate. */
export const rollouts = sqliteTable('rollouts', {
  serial: integer('serial').primaryKey(),
  state: text('state', { enum: ROLLOUT_STATES }).notNull(),
  plan: text('plan', { mode: 'json' }).$type<Required<RolloutPlan>>().notNull(),
  stage: integer('stage').notNull(),
  /** Devices that rank below this have the candidate, and so have those of `teams`. */
  cut: integer('cut').notNull(),
  teams: text('teams', { mode: 'json' }).$type<string[]>().notNull(),
  stageDevices: integer('stage_devices').notNull(),
  stageStartedAt: integer('stage_started_at').notNull(),
  startedAt: integer('started_at').notNull(),
  startedBy: text('started_by').notNull(),
  endedAt: integer('ended_at'),
  halt: text('halt', { mode: 'json' }).$type<{ by: string; reason: string }>(),
  evidence: text('evidence', { mode: 'json' }).$type<Evidence>(),
});
export type RolloutRow = typeof rollouts.$inferSelect;

/** Each device's calls under each variant of the running rollout. Deleted when that ends. */
export const rolloutTallies = sqliteTable(
  'rollout_tallies',
  {
    serial: integer('serial').notNull(),
    variant: text('variant').notNull(),
    /** The random part of the device's id, so that the first rows are a fair sample. */
    lot: text('lot').notNull(),
    calls: real('calls').notNull(),
    refused: real('refused').notNull(),
    errors: real('errors').notNull(),
  },
  (table) => [primaryKey({ columns: [table.serial, table.variant, table.lot] })],
);

/** Totals only: what one device answered is not kept. */
export const backtests = sqliteTable('backtests', {
  id: text('id').primaryKey(),
  createdAt: integer('created_at').notNull(),
  createdBy: text('created_by').notNull(),
  expiresAt: integer('expires_at').notNull(),
  asked: integer('asked').notNull(),
  answered: integer('answered').notNull().default(0),
  affected: integer('affected').notNull().default(0),
  tooOld: integer('too_old').notNull().default(0),
  calls: integer('calls').notNull().default(0),
  newlyRefused: integer('newly_refused').notNull().default(0),
  newlyPassed: integer('newly_passed').notNull().default(0),
});

/** The signed drafts of open backtests. They are large, so they stay out of the row that each answer rewrites. */
export const drafts = sqliteTable(
  'drafts',
  {
    seq: integer('seq').primaryKey({ autoIncrement: true }),
    id: text('id').notNull().unique(),
    expiresAt: integer('expires_at').notNull(),
    signature: text('signature').notNull(),
    payload: text('payload').notNull(),
  },
  (table) => [index('drafts_by_expiry').on(table.expiresAt)],
);

/** Who has answered an open backtest, so that nobody counts twice. */
export const backtestAnswers = sqliteTable(
  'backtest_answers',
  { backtest: text('backtest').notNull(), device: text('device').notNull() },
  (table) => [primaryKey({ columns: [table.backtest, table.device] })],
);

export const backtestRules = sqliteTable(
  'backtest_rules',
  {
    backtest: text('backtest').notNull(),
    rule: text('rule').notNull(),
    newlyRefused: integer('newly_refused').notNull(),
    newlyPassed: integer('newly_passed').notNull(),
    devices: integer('devices').notNull(),
  },
  (table) => [primaryKey({ columns: [table.backtest, table.rule] })],
);

export const exceptions = sqliteTable(
  'exceptions',
  {
    id: text('id').primaryKey(),
    device: text('device').notNull(),
    rule: text('rule').notNull(),
    reason: text('reason').notNull(),
    state: text('state', { enum: ['pending', 'granted', 'refused', 'revoked'] }).notNull(),
    requestedAt: integer('requested_at').notNull(),
    requestedSeconds: integer('requested_seconds').notNull(),
    maxSeconds: integer('max_seconds').notNull(),
    /** When a request lapses, a grant ends, or the device is no longer told of a refusal. */
    expiresAt: integer('expires_at').notNull(),
    decidedAt: integer('decided_at'),
    decidedBy: text('decided_by'),
    note: text('note'),
    /** What a narrow exception covers. Null for the whole rule. */
    only: text('only', { mode: 'json' }).$type<Target[]>(),
  },
  (table) => [
    index('exceptions_by_device').on(table.device, table.expiresAt),
    index('exceptions_by_state').on(table.state, table.expiresAt),
  ],
);
export type ExceptionRow = typeof exceptions.$inferSelect;

/** For each team, the last release whose stable policy or candidate named it. `key` is the name as it is compared. */
export const policyTeams = sqliteTable(
  'policy_teams',
  {
    key: text('key').notNull(),
    variant: text('variant').notNull(),
    serial: integer('serial').notNull(),
  },
  (table) => [primaryKey({ columns: [table.key, table.variant] })],
);

/** Teams that the policy does not name, and that an admin asked for on purpose. */
export const unlistedTeams = sqliteTable('unlisted_teams', { key: text('key').primaryKey() });

/** The queue of reports. Each is also a record, but records can be deleted early to make room. */
export const reports = sqliteTable(
  'reports',
  {
    id: text('id').primaryKey(),
    device: text('device').notNull(),
    record: text('record').notNull(),
    rule: text('rule').notNull(),
    reject: text('reject').notNull(),
    evidence: text('evidence').notNull(),
    reason: text('reason'),
    receivedAt: integer('received_at').notNull(),
    /** Null while it is open. */
    closedAt: integer('closed_at'),
    closedBy: text('closed_by'),
    reply: text('reply'),
  },
  (table) => [
    index('reports_by_device').on(table.device, table.closedAt),
    index('open_reports').on(table.id).where(sql`closed_at is null`),
  ],
);

/** One row for each device, so that a change costs one write. Polls read `devices`, and so never load this. */
export const inventories = sqliteTable('inventories', {
  device: text('device')
    .primaryKey()
    .references(() => devices.id, { onDelete: 'cascade' }),
  digest: text('digest').notNull(),
  /** When the device first reported each item, by the item's key. */
  items: text('items', { mode: 'json' }).$type<Record<string, number>>().notNull(),
});

/** The findings that devices share. Each device has a bounded number, so the table grows only with the fleet. */
export const findings = sqliteTable(
  'findings',
  {
    id: integer('id').primaryKey(),
    device: text('device').notNull(),
    /** The device's own name for it. */
    key: text('key').notNull(),
    repo: text('repo').notNull(),
    /** The device's teams when it was written, or '' for none. */
    team: text('team').notNull(),
    source: text('source', { enum: FINDING_SOURCES }).notNull(),
    writtenAt: integer('written_at').notNull(),
    /** As it was at `confirmed_at`. */
    strength: real('strength').notNull(),
    halfLifeMs: integer('half_life_ms').notNull(),
    confirmedAt: integer('confirmed_at').notNull(),
    confirmations: integer('confirmations').notNull().default(0),
    uses: integer('uses').notNull().default(0),
    lastUsedAt: integer('last_used_at'),
    /** The row then has no text, and stays until its author's device has dropped its own copy. */
    takenDownAt: integer('taken_down_at'),
    text: text('text').notNull(),
  },
  (table) => [
    uniqueIndex('findings_identity').on(table.device, table.key),
    index('findings_by_board').on(table.repo, table.team),
  ],
);

/** Who has confirmed each finding, so that a device counts once. */
export const findingConfirmations = sqliteTable(
  'finding_confirmations',
  {
    finding: integer('finding')
      .notNull()
      .references(() => findings.id, { onDelete: 'cascade' }),
    device: text('device').notNull(),
  },
  (table) => [primaryKey({ columns: [table.finding, table.device] })],
);

/** The texts that an admin took down, by their digest, so that an agent cannot post them again. */
export const barredTexts = sqliteTable(
  'barred_texts',
  { repo: text('repo').notNull(), digest: text('digest').notNull(), at: integer('at').notNull() },
  (table) => [primaryKey({ columns: [table.repo, table.digest] })],
);

/** The distinct words of the Board's records. A row covers those after the row before it, up to its own `seq`. */
export const boardWords = sqliteTable('board_words', {
  seq: integer('seq').primaryKey(),
  /** The week since 1970 in which those records arrived. */
  week: integer('week').notNull(),
  bytes: integer('bytes').notNull(),
  /** A JSON array. */
  words: text('words').notNull(),
});

/** One row for each repository and set of teams with findings. `version` is drawn anew at each change of them. */
export const boards = sqliteTable(
  'boards',
  { repo: text('repo').notNull(), team: text('team').notNull(), version: text('version').notNull() },
  (table) => [primaryKey({ columns: [table.repo, table.team] })],
);

/**
 * The index of the activity in the bucket. A row lists the batches that one device sent in one day, so that a batch
 * changes a row and adds no index entry. Batches whose calls span other days, as after a time offline, get another row.
 */
export const activityIndex = sqliteTable(
  'activity_index',
  {
    id: integer('id').primaryKey(),
    device: text('device').notNull(),
    /** The start of the UTC day on which the batches first arrived. */
    day: integer('day').notNull(),
    /** The device's teams at that time, or '' for none. */
    team: text('team').notNull(),
    /** The UTC days of each batch's first and last call. */
    firstDay: integer('first_day').notNull(),
    lastDay: integer('last_day').notNull(),
    /** When an upload last set out to write one of these objects. */
    claimedAt: integer('claimed_at').notNull(),
    /** The batches that are listed, and their size before compression. */
    listed: integer('listed').notNull(),
    bytes: integer('bytes').notNull(),
    /** Those that are known to be in the bucket, and their calls. */
    stored: integer('stored').notNull(),
    calls: integer('calls').notNull(),
    /** JSON, which worker/activity/listing.ts describes. */
    batches: text('batches').notNull(),
  },
  (table) => [
    uniqueIndex('activity_by_device').on(table.device, table.day, table.team, table.firstDay, table.lastDay),
    index('activity_by_time').on(table.lastDay, table.firstDay),
  ],
);
