// What one developer's agents do in a day. The figures are assumptions, not measurements.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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
export const FINDINGS_USED_A_SESSION = 10;
export const REPO = 'github.com/example/shop';

export const pickFrom = <Item>(items: readonly Item[]): Item => items[Math.floor(Math.random() * items.length)];

// This project's own words and paths, so that they compress no better than real ones.
const root = join(import.meta.dirname, '../../..');
const PATHS = globSync('{relay,worker,schema,test}/*/*.ts', { cwd: root });
const MANUAL = globSync('docs/*.md', { cwd: root })
  .flatMap((file) => readFileSync(join(root, file), 'utf8').match(/[\w.,]+/g))
  .join(' ');

export function prose(length: number) {
  const start = Math.floor(Math.random() * (MANUAL.length - length));
  return MANUAL.slice(start, start + length);
}

const paths = (length: number) => Array.from({ length }, () => pickFrom(PATHS));

const CALLS = [
  () => ({ tool: 'Read', read: paths(1) }),
  () => ({ tool: 'Edit', written: paths(1) }),
  () => ({ tool: 'Bash', programs: ['grep', 'head'], read: paths(3) }),
  () => ({ tool: 'Bash', programs: ['npm test', 'vitest run'], read: paths(1), unknown: true }),
  () => ({ tool: 'Bash', programs: ['git add', 'git commit', 'git push'], read: paths(2), hosts: ['github.com'] }),
];

export const effectsOfCall = () => pickFrom(CALLS)();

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
  ...(session && { session, agent: 'claude-code', repo: REPO }),
  ...body,
});
