// A database that was restored from a backup does not know the batches that arrived since. Its place in this sweep was
// restored with it, so going once over each finished day finds them all.
import { and, eq, type SQL, sql } from 'drizzle-orm';
import { DAY_MS, startOfDay } from '../../schema/time.ts';
import type { ArchiveRun } from '../archive/kind.ts';
import type { ArchiveState } from '../archive/state.ts';
import { recallDevices } from '../archive/strays.ts';
import type { Database } from '../store/database.ts';
import { activityIndex, archiveState, auditLog, devices } from '../store/tables.ts';
import { addListing, markStored } from './indexing.ts';
import { batchesOf, lists } from './listing.ts';
import { UPLOAD_GRACE_MS } from './objects.ts';
import { ACTIVITY_PREFIX, getCalls, partsOfKey, prefixOfDay } from './rows.ts';

const STRAYS_IN_STEP = 6;

type Stray = NonNullable<ReturnType<typeof partsOfKey>>;
type Place = Pick<ArchiveState, 'activitySweepDay' | 'activitySweepCursor'>;

export const isSweepDue = (now: number): SQL =>
  sql`ifnull((select activity_sweep_day from ${archiveState}), 0) <= ${now - DAY_MS - UPLOAD_GRACE_MS}`;

/** A device that the database does not know was either erased, or joined after the backup. */
const wasErased = (db: Database, device: string) =>
  db
    .select({ seq: auditLog.seq })
    .from(auditLog)
    .where(sql`not exists (select 1 from ${devices} where id = ${device})
      and action = 'data.erase' and instr(detail, ${JSON.stringify(device)})`)
    .limit(1)
    .get();

async function adopt({ db, bucket }: ArchiveRun, strays: Stray[]): Promise<void> {
  const kept = [];
  for (const stray of strays) {
    const calls = (await wasErased(db, stray.device)) ? [] : await getCalls(bucket, stray.key);
    if (calls[0]?.device === stray.device) kept.push({ ...stray, calls });
    else await bucket.delete([stray.key]);
  }
  if (kept.length === 0) return;
  // The devices come first, so that a kill leaves no batch in the index whose owner cannot be erased.
  await recallDevices(
    db,
    kept.flatMap(({ calls }) => calls),
  );
  for (const { name, device, day, calls } of kept) {
    await db.batch([
      addListing(db, { name, calls, digest: '', bytes: JSON.stringify(calls).length }, sql`true`),
      markStored(db, name, calls.length, sql`device = ${device} and day = ${day} and ${lists(name)}`),
    ]);
  }
}

/** Compares one page of a day's objects with the index, and gives the place to go on from. */
export async function sweepActivity(
  run: ArchiveRun,
  { activitySweepDay: day, activitySweepCursor }: Place,
): Promise<Place> {
  const { db, bucket, now } = run;
  if (day === null) {
    const [first = ''] = (await bucket.list(`${ACTIVITY_PREFIX}date=`, { limit: 1 })).keys;
    return { activitySweepDay: partsOfKey(first)?.day ?? startOfDay(now), activitySweepCursor: null };
  }
  const { keys, next } = await bucket.list(prefixOfDay(day), { cursor: activitySweepCursor ?? undefined });
  const objects = keys.flatMap((key) => partsOfKey(key) ?? []);
  const senders = JSON.stringify([...new Set(objects.map(({ device }) => device))]);
  const rows = await db
    .select()
    .from(activityIndex)
    .where(and(sql`device in (select value from json_each(${senders}))`, eq(activityIndex.day, day)));
  const known = new Set(rows.flatMap(batchesOf).map(({ key }) => key));
  const strays = objects.filter(({ key }) => !known.has(key));
  await adopt(run, strays.slice(0, STRAYS_IN_STEP));
  if (strays.length > STRAYS_IN_STEP) return { activitySweepDay: day, activitySweepCursor };
  return { activitySweepDay: next ? day : day + DAY_MS, activitySweepCursor: next ?? null };
}
