// One session's calls and records as one list, oldest first. A call that a reject stands for is not listed again.
import { and, between, eq, gte, sql } from 'drizzle-orm';
import * as v from 'valibot';
import type { StoredCall } from '../../schema/activity-search.ts';
import { cursorLike, type StoredRecord } from '../../schema/api.ts';
import { DAY_MS, startOfDay } from '../../schema/time.ts';
import type { Bucket } from '../archive/bucket.ts';
import type { Scope } from '../auth.ts';
import type { Database, Page } from '../store/database.ts';
import { readRecords } from '../store/records.ts';
import { activityIndex, records } from '../store/tables.ts';
import { batchesOf } from './listing.ts';
import { MOST_ROWS_LOADED, matchesIn } from './reading.ts';
import { batchMayMatch, rowMayMatch } from './tags.ts';

const ENTRIES_PER_PAGE = 100;

/** Within a millisecond, calls come before records. */
const [CALL, RECORD] = [0, 1];
type Place = [at: number, rank: number, seq: number];

const compare = (a: Place, b: Place): number => a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
const endOf = (at: number): Place => [at, RECORD, 1e15 - 1];
const placeOf = ({ ts, seq }: StoredCall): Place => [Date.parse(ts), CALL, seq];

/** The cursor of records alone, `seq_at`, with a `c` before it when the page ended on a call. */
export const TimelineCursor = v.pipe(
  cursorLike(/^c?\d{1,16}_-?\d{1,15}$/),
  v.transform((cursor): Place => {
    const [seq = 0, at = 0] = cursor.replace('c', '').split('_').map(Number);
    return [at, cursor.startsWith('c') ? CALL : RECORD, seq];
  }),
);
const cursorAt = ([at, rank, seq]: Place): string => `${rank === CALL ? 'c' : ''}${seq}_${at}`;

interface Session {
  device: string;
  session: string;
}

/** A call alone, a record alone, or a call with the rejects that it led to. */
export interface TimelineEntry {
  call?: StoredCall;
  records: StoredRecord[];
}

/** More than a page of the calls that follow `after`. With `stop`, others may follow that place. */
async function readCalls(db: Database, bucket: Bucket, which: Session, after: Place | undefined) {
  const filters = { ...which, since: after?.[0] };
  const rows = await db
    .select()
    .from(activityIndex)
    .where(
      and(
        eq(activityIndex.device, which.device),
        after && gte(sql`+${activityIndex.lastDay}`, startOfDay(after[0])),
        rowMayMatch(filters),
      ),
    )
    .orderBy(activityIndex.firstDay)
    .limit(MOST_ROWS_LOADED);
  const batches = rows
    .flatMap(batchesOf)
    .filter((batch) => batchMayMatch(batch, filters))
    .sort((a, b) => a.firstAt - b.firstAt);

  const calls: StoredCall[] = [];
  let opened = 0;
  const unreadFrom = (): number =>
    Math.min(batches[opened]?.firstAt ?? Infinity, rows[MOST_ROWS_LOADED - 1]?.firstDay ?? Infinity);
  for await (const found of matchesIn(bucket, batches, filters)) {
    calls.push(...found.filter((call) => !after || compare(placeOf(call), after) > 0));
    opened++;
    if (calls.filter(({ ts }) => Date.parse(ts) < unreadFrom()).length > ENTRIES_PER_PAGE) break;
  }
  // Batches overlap only when a clock has jumped, and even then each page must get further than the last.
  const through = Math.max(unreadFrom() - 1, after ? after[0] + 1 : -Infinity);
  return { calls, stop: through === Infinity ? undefined : endOf(through) };
}

/** A reject has its call's time. One that stands for several has the times of the first and the last. */
function standsFor(
  reject: { ts: string; first_ts?: unknown; rule?: unknown; op?: unknown },
  call: StoredCall,
): boolean {
  const at = Date.parse(call.device_ts);
  const isInTime = Date.parse(String(reject.first_ts ?? reject.ts)) <= at && at <= Date.parse(reject.ts);
  return isInTime && call.rules.includes(String(reject.rule ?? reject.op));
}

/** The calls that no reject stands for. Rejects on other pages count too, and those that have left the database don't. */
async function withoutRejected(db: Database, { device, session }: Session, calls: StoredCall[]): Promise<StoredCall[]> {
  const times = calls.filter(({ rules }) => rules.length > 0).map(({ ts }) => Date.parse(ts));
  if (times.length === 0) return calls;
  const field = (name: string) => sql<string>`${records.body} ->> ${name}`;
  const rejects = await db
    .select({ ts: field('ts'), first_ts: field('first_ts'), rule: field('rule'), op: field('op') })
    .from(records)
    .where(
      and(
        eq(records.session, session),
        // Under a clock that is ahead, a call and its reject are each filed at their own arrival.
        between(records.at, Math.min(...times) - DAY_MS, Math.max(...times) + DAY_MS),
        sql`+${records.device} = ${device} and +${records.kind} = 'reject'`,
      ),
    );
  return calls.filter((call) => !rejects.some((reject) => standsFor(reject, call)));
}

/** Joins each reject to its call, so that a call which broke two rules is one entry. */
function entriesOf(listed: { call?: StoredCall; record?: StoredRecord }[], calls: StoredCall[]): TimelineEntry[] {
  const entries: TimelineEntry[] = [];
  const entryOf = (call: StoredCall | undefined) => call && entries.find((entry) => entry.call === call);
  for (const { call, record } of listed) {
    const hasItsRule = (one: StoredCall) =>
      entryOf(one)?.records.some(({ rule, op }) => rule === record?.rule && op === record?.op);
    const isOneReject = record?.kind === 'reject' && record.count === undefined;
    const own = isOneReject ? calls.find((one) => standsFor(record, one) && !hasItsRule(one)) : call;
    const entry = entryOf(own) ?? { call: own, records: [] };
    if (record) entry.records.push(record);
    if (!entries.includes(entry)) entries.push(entry);
  }
  return entries;
}

export async function readTimeline(
  { db, bucket }: Pick<Scope, 'db' | 'bucket'>,
  { cursor: after, ...which }: Session & { cursor?: Place | undefined },
): Promise<Page<TimelineEntry>> {
  const cursor = after && { at: after[0], seq: after[1] === CALL ? 0 : after[2] };
  const [kept, made] = await Promise.all([
    readRecords(db, { ...which, cursor, order: 'oldest', limit: ENTRIES_PER_PAGE }),
    bucket ? readCalls(db, bucket, which, after) : { calls: [], stop: undefined },
  ]);
  // The page ends where the first of the two lists does, so that nothing of the other is skipped.
  const stops: (Place | undefined)[] = [kept.stop && [kept.stop.at, RECORD, kept.stop.seq], made.stop];
  const [end] = stops.filter((stop) => stop !== undefined).sort(compare);
  const merged = [
    ...(await withoutRejected(db, which, made.calls)).map((call) => ({ place: placeOf(call), call })),
    ...kept.found.map(({ at, seq, record }) => ({ place: [at, RECORD, seq] as Place, record })),
  ]
    .filter(({ place }) => !end || compare(place, end) <= 0)
    .sort((a, b) => compare(a.place, b.place));
  const listed = merged.slice(0, ENTRIES_PER_PAGE);
  const stop = listed.length < merged.length ? listed.at(-1)?.place : end;
  return { items: entriesOf(listed, made.calls), next: stop ? cursorAt(stop) : null };
}
