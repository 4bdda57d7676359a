// Finds calls: the index names the objects that may hold a match, and the objects say which calls do.
import { and, desc, gt, lt, notInArray, type SQL, sql } from 'drizzle-orm';
import {
  type ActivityTotal,
  type ActivityTotalsQuery,
  type CallFilters,
  type CallsQuery,
  effectsFound,
  type StoredCall,
} from '../../schema/activity-search.ts';
import { timestamp } from '../../schema/common.ts';
import { startOfDay } from '../../schema/time.ts';
import type { Bucket } from '../archive/bucket.ts';
import { type Database, eqIfGiven, type Page, toPage } from '../store/database.ts';
import { activityIndex, erasures } from '../store/tables.ts';
import { inTeamIfGiven } from '../store/team-sets.ts';
import { batchesOf, type IndexRow, type ListedBatch } from './listing.ts';
import { getCalls } from './rows.ts';
import { mayMatch, rowMayMatch, tagsNeededFor } from './tags.ts';

/** One request stays within a Worker's subrequests and memory, and does not hold up the database for long. */
export const MOST_ROWS_EXAMINED = 2500;
export const MOST_ROWS_LOADED = 30;
export const MOST_OBJECTS_OPENED = 30;
/** A Worker has six connections. */
export const OBJECTS_AT_ONCE = 6;
/** A page ends with the objects in which it reaches this many calls. */
const CALLS_IN_FULL_PAGE = 1000;

const { id, device, team, firstDay, lastDay } = activityIndex;
const POSITION = { lastDay, firstDay, id };
const NEWEST_FIRST = [desc(lastDay), desc(firstDay), desc(id)];

type Position = Pick<IndexRow, keyof typeof POSITION>;

const cursorAt = (row: Position, left?: number): string =>
  [row.lastDay, row.firstDay, row.id, ...(left === undefined ? [] : [left])].join('_');

/** An erased device's objects may wait some minutes to be deleted, and nobody sees them meanwhile. */
export const isNotErased = (db: Database): SQL =>
  notInArray(device, db.select({ device: erasures.device }).from(erasures));

function isMatch(call: StoredCall, filters: CallFilters): boolean {
  const { session = call.session, repo, since = -Infinity, until = Infinity } = filters;
  const at = Date.parse(call.ts);
  if (at < since || at >= until || session !== call.session) return false;
  if (repo !== undefined && repo !== call.repo?.toLowerCase()) return false;
  const { paths, hosts } = effectsFound(call, filters);
  return (filters.path === undefined || paths.length > 0) && (filters.host === undefined || hosts.length > 0);
}

/** The objects to open, each with the cursor that follows it, and the cursor that follows them all. */
async function findCandidates(db: Database, query: CallsQuery) {
  const { since = -Infinity, until = Infinity } = query;
  const [fromLast, fromFirst, fromId, left] = query.cursor?.split('_').map(Number) ?? [];
  const needed = tagsNeededFor(query);
  const before = sql.raw(left === undefined ? '<' : '<=');
  // A unary plus keeps the planner on the device's index, when there is a device.
  const walked = query.device === undefined ? lastDay : sql`+${lastDay}`;
  const walk = and(
    eqIfGiven(device, query.device),
    query.since === undefined ? undefined : sql`${walked} >= ${startOfDay(since)}`,
    query.until === undefined ? undefined : lt(firstDay, until),
    fromId === undefined
      ? undefined
      : sql`(${walked}, ${firstDay}, ${id}) ${before} (${fromLast}, ${fromFirst}, ${fromId})`,
  );
  const inOrder = () =>
    db
      .select(POSITION)
      .from(activityIndex)
      .where(walk)
      .orderBy(...NEWEST_FIRST);
  // The end is fixed first, so that a row which is added meanwhile cannot make the stretch step over another.
  const end = await inOrder()
    .limit(1)
    .offset(MOST_ROWS_EXAMINED - 1)
    .get();
  const inStretch = end && sql`(${walked}, ${firstDay}, ${id}) >= (${end.lastDay}, ${end.firstDay}, ${end.id})`;
  const rows = await db
    .select()
    .from(activityIndex)
    .where(and(inStretch, walk, inTeamIfGiven(team, query.team), rowMayMatch(needed), isNotErased(db)))
    .orderBy(...NEWEST_FIRST)
    .limit(MOST_ROWS_LOADED);

  const isWorthOpening = ({ firstAt, lastAt, tags }: ListedBatch): boolean =>
    lastAt >= since && firstAt < until && mayMatch(tags, needed);
  const candidates = rows.flatMap((row) =>
    batchesOf(row)
      .slice(0, row.id === fromId ? left : undefined)
      .map((batch, index) => ({ ...batch, next: cursorAt(row, index) }))
      .filter(isWorthOpening)
      .reverse(),
  );
  const stop = rows[MOST_ROWS_LOADED - 1] ?? end;
  return { candidates, next: stop ? cursorAt(stop) : null };
}

/** The latest days come first, and within a day the calls are by device. A page can be empty and still have a `next`. */
export async function searchCalls(db: Database, bucket: Bucket, query: CallsQuery): Promise<Page<StoredCall>> {
  const { candidates, next } = await findCandidates(db, query);
  const items: StoredCall[] = [];
  for (let opened = 0; opened < candidates.length; opened += OBJECTS_AT_ONCE) {
    if (opened >= MOST_OBJECTS_OPENED || items.length >= CALLS_IN_FULL_PAGE) {
      return { items, next: candidates[opened - 1]?.next ?? null };
    }
    const objects = await Promise.all(
      candidates.slice(opened, opened + OBJECTS_AT_ONCE).map(({ key }) => getCalls(bucket, key)),
    );
    items.push(...objects.flatMap((calls) => calls.filter((call) => isMatch(call, query)).reverse()));
  }
  return { items, next };
}

export async function listTotals(db: Database, query: ActivityTotalsQuery): Promise<Page<ActivityTotal>> {
  const { day, listed, stored, calls } = activityIndex;
  const rows = await db
    .select({ id, device, day, listed, stored, calls })
    .from(activityIndex)
    .where(and(eqIfGiven(device, query.device), gt(id, query.cursor ?? 0), isNotErased(db)))
    .orderBy(id)
    .limit(query.limit + 1);
  const toTotal = (row: (typeof rows)[number]): ActivityTotal => ({
    device: row.device,
    date: timestamp(row.day).slice(0, 10),
    batches: row.stored,
    calls: row.calls,
    unfinished: row.listed - row.stored,
  });
  return toPage(rows, query.limit, toTotal, (row) => String(row.id));
}
