// What one developer's agents do in a day. The figures are assumptions, not measurements.
import { timePrefixedId } from '../../../schema/bytes.ts';
import { timestamp } from '../../../schema/common.ts';
import { RECORD_FORMAT } from '../../../schema/record.ts';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** When each session starts, in hours from the first. There is an hour for lunch. */
export const SESSION_STARTS = [0, 2, 5, 7];
export const SESSION_MS = 2 * HOUR_MS;
export const CALL_EVERY_MS = 30_000;
export const CALLS_A_SESSION = SESSION_MS / CALL_EVERY_MS;
export const WORKING_DAYS_A_MONTH = 22;

const prose = (length: number) => 'The queue and the job retry under different keys. '.repeat(40).slice(0, length);

export const reject = () => ({
  ...{ kind: 'reject', event: 'PreToolUse', op: 'rules', layer: 'fleet', tool: 'Bash', action: 'deny' },
  ...{ rule: `rule-${Math.floor(Math.random() * 20)}`, reason: prose(80), evidence: prose(60) },
});

const journal = () => ({
  ...{ kind: 'journal', subagent: 'Explore', subagent_id: crypto.randomUUID() },
  ...{ task: prose(100), text: prose(1500) },
});

const completion = () => ({
  ...{ kind: 'completion', changed_code: true, unmet: ['committed'], exit_signal: false },
  indicators: { tests_passed: true, todos_done: true, committed: false, noted: true },
});

/** What a session uploads, beside its counts and the record of its end. */
const RECORDS_A_SESSION = [
  [3, reject],
  [3, journal],
  [3, completion],
  [1, () => ({ kind: 'note', text: prose(400) })],
].flatMap(([count, make]) => Array(count).fill(make));

export const sessionEnd = () => ({ kind: 'session', state: 'ended', changes: 40, holds: 0 });

/** The record that a session's nth call leaves, if any. They are spread out, so that none shares a request. */
export function recordOfCall(call: number) {
  const gap = Math.floor(CALLS_A_SESSION / RECORDS_A_SESSION.length);
  return call % gap === gap - 1 ? RECORDS_A_SESSION[Math.floor(call / gap)]?.() : undefined;
}

export const toRecord = (body: object, now: number, session?: string, serial = 1) => ({
  ...{ id: timePrefixedId(now), format: RECORD_FORMAT, ts: timestamp(now), serial, variant: 'stable' },
  ...(session && { session, agent: 'claude-code', repo: 'github.com/example/shop' }),
  ...body,
});
