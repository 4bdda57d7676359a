// Compares the bucket with the index. They differ once either has been restored from a backup, moved or lost.
import { and, eq, gt, lte, not, sql } from 'drizzle-orm';
import { DAY_MS, HOUR_MS } from '../../schema/time.ts';
import type { Database } from '../store/database.ts';
import { archiveObjects, archiveState } from '../store/tables.ts';
import { dayOfKey, RECORDS_PREFIX } from './copy-records.ts';
import type { ArchiveRun } from './kind.ts';
import { KINDS } from './kinds.ts';
import { AS_MISSING, IS_FINISHED, IS_MISSING } from './record-index.ts';
import { type ArchiveState, saveState } from './state.ts';

const SWEEP_EVERY_MS = HOUR_MS;

interface Place {
  /** The last key that has been compared. */
  after: string;
  cursor?: string;
}

/** Marks as stale what differs in one page of keys, so that a later step reads it. True when more pages follow. */
export async function sweep(run: ArchiveRun, state: ArchiveState): Promise<boolean> {
  const { db, bucket, now } = run;
  const { after, cursor }: Place = state.sweepCursor ? JSON.parse(state.sweepCursor) : { after: '' };
  const { keys, next } = await bucket.list(RECORDS_PREFIX, { cursor });
  const last = keys.at(-1) ?? after;
  const days = Object.fromEntries(keys.map((key) => [key, dayOfKey(key)]).filter(([, day]) => !Number.isNaN(day)));
  const listed = sql`json_each(${JSON.stringify(days)})`;
  const { key, stale } = archiveObjects;
  const isListed = sql`${key} in (select key from ${listed})`;
  const isOnPage = and(gt(key, after), next ? lte(key, last) : undefined);
  const hasMore = next || (await Promise.all(KINDS.map((kind) => kind.deleteUnindexed?.(run)))).includes(true);
  const progress = {
    sweepCursor: next ? JSON.stringify({ after: last, cursor: next }) : null,
    sweepAt: hasMore ? now : now + SWEEP_EVERY_MS,
  };
  await db.batch([
    db
      .update(archiveObjects)
      .set({ stale: 1 })
      .where(and(isOnPage, not(isListed), eq(stale, 0), not(IS_MISSING), IS_FINISHED)),
    // What comes back from a backup may hold a device that has been erased since.
    db
      .update(archiveObjects)
      .set({ firstArrival: sql`last_arrival`, holders: null, stale: 1 })
      .where(and(IS_MISSING, isListed)),
    // A stray gets no place in arrival order, since the database has used its numbers again.
    db
      .insert(archiveObjects)
      .select(sql`select key, 0, 0, value, value + ${DAY_MS}, 0, 0, 1, null from ${listed} where true`)
      .onConflictDoNothing(),
    saveState(db, state, progress),
  ]);
  Object.assign(state, progress);
  return next !== undefined;
}

/** For a reader that finds an object gone. Others may be too, so the next run compares them all. */
export async function reportMissing(db: Database, key: string): Promise<void> {
  await db.batch([
    db.update(archiveObjects).set(AS_MISSING).where(eq(archiveObjects.key, key)),
    db.update(archiveState).set({ sweepAt: 0 }),
  ]);
}
