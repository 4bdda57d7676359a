// Deleting records before their time, when the database has no room for them.

import { and, count, desc, eq, gte, type SQL, sql } from 'drizzle-orm';
import { DAY_MS, startOfDay } from '../../schema/time.ts';
import type { Database, Statement } from './database.ts';
import { devices, evictions, records } from './tables.ts';
import { inTeamIfGiven } from './team-sets.ts';

const HEAVIEST_DEVICES = 1000;
const RECORDS_SEARCHED_FOR_REPEATS = 20_000;
const EVICTIONS_SHOWN_DAYS = 7;

/** A number of records for each device. */
export type RecordCounts = Map<string, number>;

/** This reads a whole index, so it is for the runs that have to delete. The heaviest device comes first. */
export async function weighDevices(db: Database): Promise<{ held: RecordCounts; total: number }> {
  const rows = await db
    .select({ device: records.device, held: count(), total: sql<number>`sum(count(*)) over ()` })
    .from(records)
    .groupBy(records.device)
    .orderBy(desc(count()))
    .limit(HEAVIEST_DEVICES);
  return { held: new Map(rows.map(({ device, held }) => [device, held])), total: rows[0]?.total ?? 0 };
}

/** Gives the device of each record that was deleted. */
async function deleteChosen(db: Database, chosen: SQL): Promise<string[]> {
  const rows = await db.delete(records).where(sql`seq in (${chosen})`).returning({ device: records.device });
  return rows.map(({ device }) => device);
}

/** A repeat is a reject that differs from a later one of its device only in its id and time. */
export function deleteRepeats(db: Database, held: RecordCounts, rows: number): Promise<string[]> {
  const searched = sql`
    select seq, device, kind, body from json_each(${JSON.stringify([...held.keys()])}) as heavy
    cross join ${records} indexed by records_by_device on device = heavy.value limit ${RECORDS_SEARCHED_FOR_REPEATS}`;
  const numbered = sql`
    select seq, row_number() over (partition by device, json_remove(body, '$.id', '$.ts') order by seq desc) as copy
    from (${searched}) where kind = 'reject'`;
  return deleteChosen(db, sql`select seq from (${numbered}) where copy > 1 order by seq limit ${rows}`);
}

/** Divides the deletions so that a device loses nothing while another holds more records than it does. */
function sharesOf(held: RecordCounts, rows: number): RecordCounts {
  const above = (level: number): number => [...held.values()].reduce((sum, n) => sum + Math.max(0, n - level), 0);
  let [level, tooHigh] = [0, Math.max(...held.values())];
  while (tooHigh - level > 1) {
    const middle = Math.floor((level + tooHigh) / 2);
    if (above(middle) >= rows) level = middle;
    else tooHigh = middle;
  }
  return new Map([...held].filter(([, n]) => n > level).map(([device, n]) => [device, n - level]));
}

/** Deletes about `rows` records: the oldest of the devices that hold the most. */
export function deleteFromHeaviest(db: Database, held: RecordCounts, rows: number): Promise<string[]> {
  const shares = sharesOf(held, rows);
  // SQLite takes no limit from the outer query, so each device's records are numbered up to the largest share.
  const oldest = sql`
    select seq, row_number() over (order by at, seq) as place from ${records}
    where device = share.key order by at, seq limit ${Math.max(0, ...shares.values())}`;
  return deleteChosen(
    db,
    sql`select chosen.seq from json_each(${JSON.stringify(Object.fromEntries(shares))}) as share
        cross join ${records} as chosen on chosen.seq in (select seq from (${oldest}) where place <= share.value)`,
  );
}

export const countEvictions = (db: Database, lost: RecordCounts, now: number): Statement =>
  db
    .insert(evictions)
    .select(
      sql`select ${startOfDay(now)}, key, value from json_each(${JSON.stringify(Object.fromEntries(lost))}) where true`,
    )
    .onConflictDoUpdate({
      target: [evictions.day, evictions.device],
      set: { records: sql`records + excluded.records` },
    });

export interface Evicted {
  records: number;
  /** The device that lost the most. Null when it is gone, or only totals and releases were deleted. */
  device: { id: string; hostname: string } | null;
}

/** Undefined when nothing was deleted early in the last days. */
export async function recentEvictions(db: Database, now: number, team?: string): Promise<Evicted | undefined> {
  const lost = sql<number>`sum(${evictions.records})`;
  return db
    .select({ records: sql<number>`sum(${lost}) over ()`, device: { id: devices.id, hostname: devices.hostname } })
    .from(evictions)
    .leftJoin(devices, eq(devices.id, evictions.device))
    .where(and(gte(evictions.day, startOfDay(now) - EVICTIONS_SHOWN_DAYS * DAY_MS), inTeamIfGiven(devices.team, team)))
    .groupBy(evictions.device)
    .orderBy(desc(lost))
    .limit(1)
    .get();
}
