// How erasure and retention reach activity. An object holds one device's calls of one day, so none is ever rewritten.
import { and, inArray, type SQL, sql } from 'drizzle-orm';
import { DAY_MS, MINUTE_MS } from '../../schema/time.ts';
import { MOST_KEYS_AT_ONCE } from '../archive/bucket.ts';
import type { ArchiveKind, ArchiveRun } from '../archive/kind.ts';
import { activityIndex } from '../store/tables.ts';
import { batchesOf, DATABASE_NOW, IS_ERASED } from './listing.ts';
import { MOST_ROWS_LOADED } from './reading.ts';
import { NEEDS_THINNING, thinSome } from './thinning.ts';

/** An upload that has listed its batch may write the object this much later, so its row must outlive it. */
export const UPLOAD_GRACE_MS = 5 * MINUTE_MS;

const IS_SETTLED = sql`claimed_at < ${DATABASE_NOW} - ${UPLOAD_GRACE_MS}`;

/** No call is filed after its arrival, so the first test adds nothing but the use of an index. */
const isExpired = (before: number): SQL => sql`last_day <= ${before - DAY_MS} and day <= ${before - DAY_MS}`;

const hasAny = (when: SQL): SQL => sql`exists (select 1 from ${activityIndex} where ${when} and ${IS_SETTLED})`;

/** The objects go first, so that a kill leaves none that the index does not know. True when there were any. */
async function deleteSome({ db, bucket }: ArchiveRun, when: SQL): Promise<boolean> {
  const rows = await db.select().from(activityIndex).where(and(when, IS_SETTLED)).limit(MOST_ROWS_LOADED);
  let room = MOST_KEYS_AT_ONCE;
  const chosen = rows.filter(({ listed }, index) => {
    room -= listed;
    return room >= 0 || index === 0;
  });
  if (chosen.length === 0) return false;
  await bucket.delete(chosen.flatMap(batchesOf).map(({ key }) => key));
  const ids = chosen.map(({ id }) => id);
  await db.delete(activityIndex).where(and(inArray(activityIndex.id, ids), IS_SETTLED));
  return true;
}

/** Keys sort by their day, so the expired ones come first. */
async function deleteUnindexed({ bucket, before }: ArchiveRun): Promise<boolean> {
  const { keys } = await bucket.list('activity/date=');
  const expired = keys.filter((key) => Date.parse(key.match(/date=([\d-]{10})\//)?.[1] ?? '') <= before - DAY_MS);
  if (expired.length > 0) await bucket.delete(expired);
  return expired.length === MOST_KEYS_AT_ONCE;
}

export const activityObjects: ArchiveKind = {
  index: [activityIndex],
  markErased: () => [],
  stillHolds: (device) => sql`${device} in (select device from ${activityIndex})`,
  isUntidy: (before) => sql`(${hasAny(IS_ERASED)} or ${hasAny(isExpired(before))} or ${NEEDS_THINNING})`,
  tidy: async (run) =>
    (await deleteSome(run, IS_ERASED)) || (await deleteSome(run, isExpired(run.before))) || thinSome(run.db),
  deleteUnindexed,
  oldest: sql`(select day from ${activityIndex} order by id limit 1)`,
};
