// How erasure and retention reach the objects that hold records.
import { and, type SQL, sql } from 'drizzle-orm';
import { HOUR_MS } from '../../schema/time.ts';
import { archiveObjects } from '../store/tables.ts';
import type { ArchiveKind } from './kind.ts';
import { deleteObjects, IS_FINISHED, mayHold } from './record-index.ts';
import { rewrite } from './rewrite.ts';

/** An object whose records expire over a day is rewritten this often, and not every minute. */
const TRIM_EVERY_MS = HOUR_MS;
const OBJECTS_DELETED_AT_ONCE = 50;

const isExpired = (before: number): SQL => sql`first_arrival < ${before} and last_arrival < ${before}`;
const needsTrim = (before: number): SQL => sql`first_arrival between 0 and ${before - TRIM_EVERY_MS - 1}`;
const IS_STALE = sql`stale > 0`;

const firstKey = (when: SQL): SQL => sql`(select key from ${archiveObjects} where ${when} and ${IS_FINISHED} limit 1)`;

export const recordObjects: ArchiveKind = {
  index: [archiveObjects],

  markErased: (db, devices) => [
    db
      .update(archiveObjects)
      .set({ stale: sql`stale + 1` })
      .where(sql`exists (select 1 from (${devices}) where ${mayHold(sql`value`)})`),
  ],

  stillHolds: (device) => sql`exists (select 1 from ${archiveObjects} where ${IS_STALE} and ${mayHold(device)})`,

  isUntidy: (before) =>
    sql`coalesce(${sql.join([IS_STALE, isExpired(before), needsTrim(before)].map(firstKey), sql`, `)}) is not null`,

  async tidy(run) {
    const { db, before } = run;
    const expired = await db
      .select({ key: archiveObjects.key })
      .from(archiveObjects)
      .where(and(isExpired(before), IS_FINISHED))
      .limit(OBJECTS_DELETED_AT_ONCE);
    if (expired.length > 0) {
      await deleteObjects(
        run,
        expired.map(({ key }) => key),
      );
      return true;
    }
    const next = await db
      .select()
      .from(archiveObjects)
      .where(sql`key = coalesce(${firstKey(needsTrim(before))}, ${firstKey(IS_STALE)})`)
      .get();
    if (next) await rewrite(run, next);
    return next !== undefined;
  },

  oldest: sql`(select first_arrival from ${archiveObjects}
    where first_arrival > 0 and ${IS_FINISHED} order by first_arrival limit 1)`,
};
