// How far each outside receiver has got. The cursor moves only after its answer, so delivery is at least once.
import { and, eq, sql } from 'drizzle-orm';
import { timestamp } from '../../schema/common.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import type { DeliveryStatus } from '../../schema/upkeep.ts';
import type { Sink } from '../delivery/sink.ts';
import type { Database } from './database.ts';
import { deliveries } from './tables.ts';

/** Longer than a run can take. If one dies, the next takes over after this. */
const LEASE_MS = 5 * MINUTE_MS;
const SHRINK_AFTER_DEATH = 4;

export type DeliveryRow = typeof deliveries.$inferSelect;

/**
 * Takes the sink for one run, if it is due and has something waiting. With nothing to send, no row is written.
 * A run that is killed for its use of CPU cannot record that, so the next one detects it here and takes fewer items.
 */
export async function leaseDelivery(db: Database, { name, feed }: Sink, now: number): Promise<DeliveryRow | undefined> {
  const notBefore = now + LEASE_MS;
  const isNew = sql`not exists (select 1 from ${deliveries} where sink = ${name})`;
  const smaller = sql`max(1, cast(ifnull(run_size, ${feed.runSize}) / ${SHRINK_AFTER_DEATH} as integer))`;
  const [leased] = await db
    .insert(deliveries)
    .values({ sink: name, cursor: sql`iif(${isNew}, ${feed.start(now)}, 0)`, notBefore, running: true })
    .onConflictDoUpdate({
      target: deliveries.sink,
      set: {
        notBefore,
        running: true,
        runSize: sql`iif(running, ${smaller}, run_size)`,
        error: sql`iif(running, 'a run was cut off, so the next ones take less', error)`,
      },
      setWhere: sql`not_before <= ${now} and ${feed.nextAt(sql`deliveries.cursor`)} is not null`,
    })
    .returning();
  return leased;
}

/** Changes nothing if the lease has passed to another run. */
export async function releaseDelivery(db: Database, leased: DeliveryRow, changes: Partial<DeliveryRow>): Promise<void> {
  const stillHeld = and(eq(deliveries.sink, leased.sink), eq(deliveries.notBefore, leased.notBefore));
  await db
    .update(deliveries)
    .set({ ...changes, running: false })
    .where(stillHeld);
}

export async function readDelivery(db: Database, { name, feed }: Sink, now: number): Promise<DeliveryStatus> {
  const row = await db.select().from(deliveries).where(eq(deliveries.sink, name)).get();
  const cursor = row ? sql`${row.cursor}` : feed.start(now);
  const next = await db
    .select({ at: sql<number | null>`${feed.nextAt(cursor)}` })
    .from(sql`(select 1)`)
    .get();
  return {
    sink: name,
    waiting_since: next?.at ? timestamp(next.at) : null,
    delivered_at: row?.deliveredAt ? timestamp(row.deliveredAt) : null,
    failures: row?.failures ?? 0,
    dropped: row?.dropped ?? 0,
    error: row?.error ?? null,
  };
}
