// The index of the objects that hold records, and how erasure and retention reach them.
import { and, eq, inArray, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { HOUR_MS } from '../../schema/time.ts';
import type { Database } from '../store/database.ts';
import { archiveObjects, erasures } from '../store/tables.ts';
import type { ArchiveKind, ArchiveRun } from './kind.ts';
import { type ArchivedRecord, getRecords, packRecords } from './record-rows.ts';
import { ARCHIVED_THROUGH } from './state.ts';

/** The index names a device by the random end of its id. Two that share one only cost a needless visit. */
export const TAG_LENGTH = 5;
/** An object whose records expire over a day is rewritten this often, and not every minute. */
const TRIM_EVERY_MS = HOUR_MS;
const OBJECTS_DELETED_AT_ONCE = 50;

export const mayHold = (device: SQLWrapper | string): SQL =>
  sql`(holders is null or instr(holders, ' ' || substr(${device}, ${-TAG_LENGTH}) || ' ') > 0)`;

/** The newest object is not finished until the archive's state has moved past it. */
export const IS_FINISHED = sql`+last_seq <= ${ARCHIVED_THROUGH}`;

const isExpired = (before: number): SQL => sql`first_arrival < ${before} and last_arrival < ${before}`;
const needsTrim = (before: number): SQL => sql`first_arrival < ${before - TRIM_EVERY_MS}`;
const IS_STALE = sql`stale > 0`;

const firstKey = (when: SQL): SQL => sql`(select key from ${archiveObjects} where ${when} and ${IS_FINISHED} limit 1)`;

export async function erasedDevices(db: Database): Promise<Set<string>> {
  return new Set((await db.select({ device: erasures.device }).from(erasures)).map(({ device }) => device));
}

/** What the index says of an object with these records, of which there is at least one. */
export function summarise(rows: ArchivedRecord[]) {
  const arrivals = rows.map((row) => Date.parse(row.received_at));
  const times = rows.map((row) => Date.parse(row.ts));
  return {
    firstArrival: Math.min(...arrivals),
    lastArrival: Math.max(...arrivals),
    firstAt: Math.min(...times),
    lastAt: Math.max(...times),
    holders: ` ${[...new Set(rows.map(({ device }) => device.slice(-TAG_LENGTH)))].join(' ')} `,
  };
}

/** The objects go first, so that a kill leaves none that the index does not know. */
export async function deleteObjects({ db, bucket }: ArchiveRun, keys: string[]): Promise<void> {
  await bucket.delete(keys);
  await db.delete(archiveObjects).where(inArray(archiveObjects.key, keys));
}

/** Writes the object again under its key, without what was erased or has expired. */
async function rewrite(run: ArchiveRun, { key, stale }: { key: string; stale: number }): Promise<void> {
  const { db, bucket, before } = run;
  const erased = await erasedDevices(db);
  const rows = (await getRecords(bucket, key)) ?? [];
  const kept = rows.filter((row) => !erased.has(row.device) && Date.parse(row.received_at) >= before);
  if (kept.length === 0) return deleteObjects(run, [key]);
  if (kept.length < rows.length) await bucket.put(key, await packRecords(kept));
  // An erasure that began meanwhile has raised the count further, so the object is visited again.
  await db
    .update(archiveObjects)
    .set({ ...summarise(kept), stale: sql`max(0, stale - ${stale})` })
    .where(eq(archiveObjects.key, key));
}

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
    const find = (when: SQL | undefined) =>
      db.select({ key: archiveObjects.key, stale: archiveObjects.stale }).from(archiveObjects).where(when);
    const expired = await find(and(isExpired(before), IS_FINISHED)).limit(OBJECTS_DELETED_AT_ONCE);
    if (expired.length > 0) {
      await deleteObjects(
        run,
        expired.map(({ key }) => key),
      );
      return true;
    }
    const next = await find(sql`key = coalesce(${firstKey(needsTrim(before))}, ${firstKey(IS_STALE)})`).get();
    if (next) await rewrite(run, next);
    return next !== undefined;
  },

  oldest: sql`(select first_arrival from ${archiveObjects} where ${IS_FINISHED} order by first_arrival limit 1)`,
};
