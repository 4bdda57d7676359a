// Trying a draft policy on the history of every device.
import * as v from 'valibot';
import { utf8 } from './bytes.ts';
import { Count, describeIssues, Id, Timestamp, text } from './common.ts';
import { newerRulesUpTo, withNewerRules } from './newer-rules.ts';
import { CompiledPolicy } from './policy.ts';
import { MAX_NAME_LENGTH } from './record.ts';
import { FEATURE_LEVEL, MAX_RELEASE_BYTES, type ReleaseRefusal, type ReleaseTrust } from './release.ts';
import { isSignedByOne } from './signers.ts';
import type { Envelope } from './signing.ts';

/** Starting a backtest beyond this limit closes the oldest open one. */
export const MAX_OPEN_BACKTESTS = 5;
export const MAX_ANSWERED_RULES = 200;

const DraftHeader = v.object({
  format: Count,
  fleet: Id,
  id: v.pipe(v.string(), v.regex(/^[\da-f]{32}$/, 'Expected 32 hex digits that start with the time')),
  level: Count,
});

export const Draft = v.object({
  ...DraftHeader.entries,
  format: v.literal(1),
  /** Calls from this time on are replayed. */
  since: Timestamp,
  /** No device answers after this. */
  expires_at: Timestamp,
  policy: CompiledPolicy,
  newer_rules: newerRulesUpTo(FEATURE_LEVEL),
});
export type Draft = v.InferOutput<typeof Draft>;

type DraftRefusal = ReleaseRefusal & { code: Exclude<ReleaseRefusal['code'], 'older_serial'> };
export type OpenedDraft = { draft: Draft; refusal?: undefined } | { draft?: undefined; refusal: DraftRefusal };

const refuse = (code: DraftRefusal['code'], problem: string): OpenedDraft => ({
  refusal: { code, message: `the draft ${problem}` },
});

/** Nothing is parsed before it is verified. */
export async function openDraft(envelope: Envelope, trust: Omit<ReleaseTrust, 'minSerial'>): Promise<OpenedDraft> {
  if (utf8(envelope.payload).length > MAX_RELEASE_BYTES) {
    return refuse('too_large', `is larger than ${MAX_RELEASE_BYTES} bytes`);
  }
  if (!(await isSignedByOne('draft', envelope, trust))) {
    return refuse('bad_signature', "is not signed with the fleet's key");
  }
  const header = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject(DraftHeader.entries)), envelope.payload);
  if (!header.success) return refuse('malformed', `is malformed: ${describeIssues(header.issues)}`);
  const { format, fleet, level } = header.output;
  if (fleet !== trust.fleet) return refuse('wrong_fleet', `belongs to another fleet (${fleet})`);
  if (format > 1 || level > FEATURE_LEVEL) return refuse('needs_upgrade', 'needs a newer version of Holdgate');
  const body = v.safeParse(Draft, header.output);
  return body.success
    ? { draft: withNewerRules(body.output) }
    : refuse('malformed', `is malformed: ${describeIssues(body.issues)}`);
}

/** Far above what a device keeps, and low enough that no sum overflows. */
const Calls = v.pipe(Count, v.maxValue(1_000_000));

/** PUT /device/backtests/:id. Counts only: no command, path or repository. */
export const BacktestAnswer = v.object({
  /** The device is too old to read the draft. */
  too_old: v.optional(v.boolean(), false),
  calls: Calls,
  newly_refused: Calls,
  newly_passed: Calls,
  rules: v.pipe(
    v.array(v.object({ rule: text(MAX_NAME_LENGTH), newly_refused: Calls, newly_passed: Calls })),
    v.maxLength(MAX_ANSWERED_RULES),
  ),
});
export type BacktestAnswer = v.InferOutput<typeof BacktestAnswer>;

/** An item of GET /backtests. */
export const BacktestSummary = v.object({
  id: Id,
  state: v.picklist(['open', 'closed']),
  created_at: Timestamp,
  created_by: v.string(),
  expires_at: Timestamp,
  /** `asked` were active when it began, or joined later and answered. `affected` had a call newly refused. `too_old` are among `answered`. */
  devices: v.object({ asked: Count, answered: Count, affected: Count, too_old: Count }),
  calls: Count,
  newly_refused: Count,
  newly_passed: Count,
});
export type BacktestSummary = v.InferOutput<typeof BacktestSummary>;

/** Answers POST /backtests and GET /backtests/:id. Rules that change something, the busiest first. */
export const Backtest = v.object({
  ...BacktestSummary.entries,
  rules: v.array(v.object({ rule: v.string(), newly_refused: Count, newly_passed: Count, devices: Count })),
});
export type Backtest = v.InferOutput<typeof Backtest>;
