// A database that was restored from a backup does not know the objects that were written since.
import { sql } from 'drizzle-orm';
import { DAY_MS, HOUR_MS } from '../../schema/time.ts';
import { archiveObjects } from '../store/tables.ts';
import { dayOfKey, RECORDS_PREFIX } from './copy-records.ts';
import type { ArchiveRun } from './kind.ts';
import type { ArchiveState } from './state.ts';

const SWEEP_EVERY_MS = HOUR_MS;

/**
 * Puts one page of the bucket's objects in the index, so that retention and erasure reach them. They get no place in
 * arrival order, since the database has used their numbers again. They are stale, so that a later step reads them.
 */
export async function adoptStrays(
  { db, bucket, now }: ArchiveRun,
  cursor: string | null,
): Promise<Partial<ArchiveState>> {
  const { keys, next } = await bucket.list(RECORDS_PREFIX, { cursor: cursor ?? undefined });
  const days = Object.fromEntries(keys.map((key) => [key, dayOfKey(key)]).filter(([, day]) => !Number.isNaN(day)));
  await db
    .insert(archiveObjects)
    .select(
      sql`select key, 0, 0, value, value + ${DAY_MS}, 0, 0, 1, null from json_each(${JSON.stringify(days)}) where true`,
    )
    .onConflictDoNothing();
  return { sweepCursor: next ?? null, sweepAt: next ? now : now + SWEEP_EVERY_MS };
}
