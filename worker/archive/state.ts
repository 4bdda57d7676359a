// How far the archive has got, and the lease that lets one run at a time change the bucket.
import { and, eq, sql } from 'drizzle-orm';
import { DAY_MS, MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import type { Database } from '../store/database.ts';
import { archiveState } from '../store/tables.ts';

export type ArchiveState = typeof archiveState.$inferSelect;

/** Cloudflare ends a cron run after 15 minutes, so no run can still be writing when its lease has passed on. */
const LEASE_MS = 16 * MINUTE_MS;
export const MOST_RECORDS_IN_OBJECT = 3000;
const SHRINK_AFTER_DEATH = 4;

/** Every record up to this `seq` has been copied to the bucket. */
export const ARCHIVED_THROUGH = sql<number>`ifnull((select archived_through from ${archiveState}), 0)`;

export const startOfArchive = ({ now, settings }: Scope): number => now - settings.archiveDays * DAY_MS;

/** A run that is killed for its use of CPU cannot record that, so the next one finds its lease and takes less. */
export async function takeLease(db: Database, now: number): Promise<ArchiveState | undefined> {
  const leasedUntil = now + LEASE_MS;
  const [leased] = await db
    .insert(archiveState)
    .values({ singleton: 1, leasedUntil, objectSize: MOST_RECORDS_IN_OBJECT })
    .onConflictDoUpdate({
      target: archiveState.singleton,
      set: {
        leasedUntil,
        objectSize: sql`iif(leased_until > 0, max(1, object_size / ${sql.raw(String(SHRINK_AFTER_DEATH))}), object_size)`,
        error: sql`iif(leased_until > 0, 'a run was cut off, so the next ones take less', error)`,
      },
      setWhere: sql`leased_until <= ${now}`,
    })
    .returning();
  return leased;
}

/** Changes nothing if the lease has passed to another run. */
export const saveState = (db: Database, { leasedUntil }: ArchiveState, changes: Partial<ArchiveState>) =>
  db
    .update(archiveState)
    .set(changes)
    .where(and(eq(archiveState.singleton, 1), eq(archiveState.leasedUntil, leasedUntil)));

/** For a server that is starting. The last one may have been killed, or its database restored from a backup. */
export async function resumeArchive(db: Database): Promise<void> {
  await db.update(archiveState).set({ leasedUntil: 0, sweepAt: 0, sweepCursor: null });
}
