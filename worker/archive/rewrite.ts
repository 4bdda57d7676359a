// Brings one object of records up to date with the database.
import { eq, lte, sql } from 'drizzle-orm';
import type { Database } from '../store/database.ts';
import { archiveObjects, auditLog, erasures, records } from '../store/tables.ts';
import type { ArchiveRun } from './kind.ts';
import { AS_MISSING, deleteObjects, type IndexedObject, summarise, tagOf } from './record-index.ts';
import { type ArchivedRecord, getRecords, packRecords, readForArchive } from './record-rows.ts';
import { recallDevices, withoutHeld } from './strays.ts';

/** An object that was out of the job's reach has missed finished erasures too, and the audit log remembers those. */
export async function erasedDevices(db: Database, wasOutOfReach: boolean): Promise<Set<string>> {
  const underWay = db.select({ device: erasures.device }).from(erasures);
  const logged = db
    .select({ device: sql<string>`value` })
    .from(sql`${auditLog}, json_each(detail, '$.devices')`)
    .where(sql`action = 'data.erase'`);
  return new Set((await (wasOutOfReach ? underWay.union(logged) : underWay)).map(({ device }) => device));
}

export const wasOutOfReach = ({ holders, firstArrival }: IndexedObject): boolean =>
  firstArrival === AS_MISSING.firstArrival || holders === null;

const isStray = ({ lastSeq }: IndexedObject): boolean => lastSeq === 0;

/** An erasure that began meanwhile has raised the count further, so the object is visited again. */
const markVisited = (db: Database, { key, stale }: IndexedObject, changes: Partial<IndexedObject>) =>
  db
    .update(archiveObjects)
    .set({ ...changes, stale: sql`max(0, stale - ${stale})` })
    .where(eq(archiveObjects.key, key));

/** What an object that the bucket lacks should hold. Undefined when that is lost. */
async function recover(
  db: Database,
  object: IndexedObject,
  erased: Set<string>,
): Promise<ArchivedRecord[] | undefined> {
  const erasedTags = new Set([...erased].map(tagOf));
  const tags = object.holders?.trim().split(' ');
  if (isStray(object) || tags?.every((tag) => erasedTags.has(tag))) return [];
  const reachesBack = await db
    .select({ seq: records.seq })
    .from(records)
    .where(lte(records.seq, object.firstSeq))
    .limit(1);
  return reachesBack.length > 0 ? readForArchive(db, object.firstSeq, object.lastSeq) : undefined;
}

/** Each step is one that a run after a kill can tell from a lost object. */
async function discard(run: ArchiveRun, { key }: IndexedObject): Promise<void> {
  await run.db.update(archiveObjects).set({ firstArrival: 0, lastArrival: 0 }).where(eq(archiveObjects.key, key));
  await deleteObjects(run, [key]);
}

/** Writes the object again under its key, without what was erased or has expired. */
export async function rewrite(run: ArchiveRun, object: IndexedObject): Promise<void> {
  const { db, bucket, before } = run;
  const stored = await getRecords(bucket, object.key);
  const erased = await erasedDevices(db, !stored || wasOutOfReach(object));
  const rows = stored ?? (await recover(db, object, erased));
  if (!rows) return void (await markVisited(db, object, AS_MISSING));

  let kept = rows.filter((row) => !erased.has(row.device) && Date.parse(row.received_at) >= before);
  if (isStray(object) && object.holders === null) {
    await recallDevices(db, kept);
    kept = await withoutHeld(db, kept);
  }
  if (kept.length === 0) return discard(run, object);
  if (kept.length !== stored?.length) await bucket.put(object.key, await packRecords(kept));
  await markVisited(db, object, summarise(kept));
}
