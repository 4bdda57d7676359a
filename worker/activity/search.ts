// Finds calls: the index names the objects that may hold a match, and the objects say which calls do.
import { and, desc, lt, type SQL, sql } from 'drizzle-orm';
import type { CallsQuery, StoredCall } from '../../schema/activity-search.ts';
import { startOfDay } from '../../schema/time.ts';
import type { Bucket } from '../archive/bucket.ts';
import { type Database, eqIfGiven, type Page } from '../store/database.ts';
import { activityIndex } from '../store/tables.ts';
import { batchesOf, type IndexRow } from './listing.ts';
import { MOST_OBJECTS_OPENED, MOST_ROWS_LOADED, readPage } from './reading.ts';
import { batchMayMatch, rowMayMatch } from './tags.ts';

/** A row is about a device's day. D1 answers one query at a time, so a request reads them in short stretches. */
export const ROWS_IN_STRETCH = 2500;
export const MOST_STRETCHES = 4;

const { id, device, firstDay, lastDay } = activityIndex;
const POSITION = { lastDay, firstDay, id };
const NEWEST_FIRST = [desc(lastDay), desc(firstDay), desc(id)];

type Position = Pick<IndexRow, keyof typeof POSITION>;

const cursorAt = (row: Position, left?: number): string =>
  [row.lastDay, row.firstDay, row.id, ...(left === undefined ? [] : [left])].join('_');

/** Hops along the index from each day to the one before, so that the rows of days after `until` are never read. */
const isDayBetween = (first: number, last: number): SQL => sql`${lastDay} in (
  with recursive days(one) as (
    select max(last_day) from ${activityIndex} where last_day <= ${last}
    union all
    select (select max(last_day) from ${activityIndex} where last_day < one) from days where one > ${first}
  )
  select one from days where one >= ${first})`;

/** The objects to open in one stretch, each with the cursor that follows it, and the cursor that follows them all. */
async function readStretch(db: Database, query: CallsQuery) {
  const [fromLast = Number.MAX_SAFE_INTEGER, fromFirst, fromId, left] = query.cursor?.split('_').map(Number) ?? [];
  const earliest = query.since === undefined ? Number.MIN_SAFE_INTEGER : startOfDay(query.since);
  const isBefore = sql.raw(left === undefined ? '<' : '<=');
  // A unary plus hides a column from the planner, which then stays on the index that was meant.
  const place = sql`(+${lastDay}, +${firstDay}, +${id})`;
  const walk = (from: number): SQL | undefined =>
    and(
      eqIfGiven(device, query.device),
      query.device === undefined ? isDayBetween(from, fromLast) : sql`+${lastDay} >= ${from}`,
      query.until === undefined ? undefined : lt(firstDay, query.until),
      fromId === undefined ? undefined : sql`${place} ${isBefore} (${fromLast}, ${fromFirst}, ${fromId})`,
    );
  // The end is fixed first, so that a row which is added meanwhile cannot make the stretch step over another.
  const end = await db
    .select(POSITION)
    .from(activityIndex)
    .where(walk(earliest))
    .orderBy(...NEWEST_FIRST)
    .limit(1)
    .offset(ROWS_IN_STRETCH - 1)
    .get();
  const inStretch = end && sql`${place} >= (${end.lastDay}, ${end.firstDay}, ${end.id})`;
  const rows = await db
    .select()
    .from(activityIndex)
    .where(and(walk(end?.lastDay ?? earliest), inStretch, rowMayMatch(query)))
    .orderBy(...NEWEST_FIRST)
    .limit(MOST_ROWS_LOADED);

  const objects = rows.flatMap((row) =>
    batchesOf(row)
      .slice(0, row.id === fromId ? left : undefined)
      .flatMap((batch, index) => (batchMayMatch(batch, query) ? { key: batch.key, after: cursorAt(row, index) } : []))
      .reverse(),
  );
  const stop = rows[MOST_ROWS_LOADED - 1] ?? end;
  return { objects, next: stop && cursorAt(stop) };
}

/** The latest days come first, and within a day the calls are by device. A page can be empty and still have a `next`. */
export async function searchCalls(db: Database, bucket: Bucket, query: CallsQuery): Promise<Page<StoredCall>> {
  let { objects, next } = await readStretch(db, query);
  for (let read = 1; next && read < MOST_STRETCHES && objects.length < MOST_OBJECTS_OPENED; read++) {
    const further = await readStretch(db, { ...query, cursor: next });
    objects = objects.concat(further.objects);
    next = further.next;
  }
  const { found, after } = await readPage(bucket, objects, query);
  return { items: found.flatMap((calls) => calls.reverse()), next: after ?? next ?? null };
}
