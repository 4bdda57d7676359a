import * as v from 'valibot';
import { Count, Id, Timestamp, text } from './common.ts';

export const MAX_RECORD_BYTES = 64_000;
export const MAX_NAME_LENGTH = 200;
export const MAX_REASON_LENGTH = 2000;
export const MAX_EVIDENCE_LENGTH = 1000;
export const MAX_TEXT_LENGTH = 10_000;
/** More than a device can refuse in an hour, and few enough that the server's totals stay exact. */
const MAX_REPEATS = 100_000_000;

const Name = text(MAX_NAME_LENGTH);

export const Variant = v.picklist(['stable', 'candidate']);
export type Variant = v.InferOutput<typeof Variant>;

/** What every record has, whatever its kind. The Worker keeps kinds and fields that it does not know. */
export const RecordBase = v.looseObject({
  id: Id,
  format: Count,
  kind: v.pipe(v.string(), v.regex(/^[a-z_]{1,32}$/)),
  ts: Timestamp,
  session: v.optional(Name),
  agent: v.optional(Name),
  repo: v.optional(Name),
  /** The release in force when the record was written. */
  serial: v.optional(Count),
  variant: v.optional(Variant),
});

export const LayerName = v.picklist(['fleet', 'user', 'repo']);
export type LayerName = v.InferOutput<typeof LayerName>;

const RejectBody = v.object({
  kind: v.literal('reject'),
  /** The agent's own name for the event. */
  event: Name,
  op: Name,
  rule: v.optional(Name),
  layer: v.optional(Name),
  tool: v.optional(Name),
  /** `deny`, `ask`, `warn` or `hold`. */
  action: Name,
  reason: text(MAX_REASON_LENGTH),
  evidence: text(MAX_EVIDENCE_LENGTH),
  /** Logged but not enforced. */
  suppressed: v.optional(v.boolean()),
  /** `on_error` decided, because the call could not be judged. */
  failure: v.optional(v.boolean()),
  /** The tripwire found it once the call had run, so nothing was stopped. */
  after_the_fact: v.optional(v.boolean()),
  /** Why it is suppressed, when that is an `exception`, an `override` or a copy for `undo`, with that one's id. */
  lifted: v.optional(v.object({ by: Name, id: Id })),
  /** Set when it stands for that many rejects that were alike, from `first_ts` to `ts`, within one hour. */
  count: v.optional(v.pipe(Count, v.minValue(1), v.maxValue(MAX_REPEATS))),
  first_ts: v.optional(Timestamp),
});

const JournalBody = v.object({
  kind: v.literal('journal'),
  /** The subagent's type. */
  subagent: Name,
  subagent_id: v.optional(Name),
  task: text(MAX_EVIDENCE_LENGTH),
  text: text(MAX_TEXT_LENGTH),
});

const NoteBody = v.object({ kind: v.literal('note'), text: text(MAX_TEXT_LENGTH) });

const SessionBody = v.object({
  kind: v.literal('session'),
  /** `unposted` for a session that did work and left without a note, and `ended` for one that posted. */
  state: Name,
  /** Since its last note: the calls that changed files, and how often it was held. */
  changes: v.optional(Count),
  holds: v.optional(Count),
});

/** The completion indicators at the end of a turn. */
const CompletionBody = v.object({
  kind: v.literal('completion'),
  changed_code: v.boolean(),
  indicators: v.record(Name, v.boolean()),
  /** The required indicators that are not met. */
  unmet: v.array(Name),
  exit_signal: v.boolean(),
});

/** Tool calls judged in the hour that starts at `ts`. It never changes, so several for one hour are added up. */
const CountsBody = v.object({ kind: v.literal('counts'), allowed: Count, refused: Count, errors: Count });

/** A grant has reached the device. The record has the exception's id. */
const ExceptionBody = v.object({ kind: v.literal('exception'), rule: Name, expires_at: Timestamp });

/** A person has lifted a rule that says `by: user`. */
const OverrideBody = v.object({
  kind: v.literal('override'),
  rule: Name,
  reason: text(MAX_REASON_LENGTH),
  expires_at: Timestamp,
  /** What a narrow one covers. */
  only: v.optional(v.array(v.object({ kind: Name, text: v.nullable(text(MAX_EVIDENCE_LENGTH)) }))),
});

/** A developer's report that a refusal was wrong. */
const ReportBody = v.object({
  kind: v.literal('report'),
  /** The id of the reject. */
  reject: Id,
  op: Name,
  rule: v.optional(Name),
  evidence: text(MAX_EVIDENCE_LENGTH),
  reason: v.optional(text(MAX_REASON_LENGTH)),
});

export const RecordBody = v.variant('kind', [
  RejectBody,
  JournalBody,
  NoteBody,
  SessionBody,
  CompletionBody,
  CountsBody,
  ExceptionBody,
  OverrideBody,
  ReportBody,
]);
export type RecordBody = v.InferOutput<typeof RecordBody>;
export type RejectBody = v.InferOutput<typeof RejectBody>;
export type JournalBody = v.InferOutput<typeof JournalBody>;
export type SessionBody = v.InferOutput<typeof SessionBody>;

export type RecordHeader = v.InferOutput<v.ObjectSchema<Omit<typeof RecordBase.entries, 'kind'>, undefined>>;
export type FleetRecord = RecordHeader & RecordBody;

export const RECORD_FORMAT = 1;
