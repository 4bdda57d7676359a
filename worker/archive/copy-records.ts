// Copies records to the bucket in order of arrival. An object enters the index before it is written, so a run that
// follows a kill writes the same key again, and an erasure finds an object that is still on its way.
import { and, eq, gt, lte, type SQL, sql } from 'drizzle-orm';
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { DAY_MS, startOfDay } from '../../schema/time.ts';
import { archiveObjects, archiveState, records } from '../store/tables.ts';
import type { ArchiveRun } from './kind.ts';
import { deleteObjects, summarise, TAG_LENGTH } from './record-index.ts';
import { packRecords, readForArchive } from './record-rows.ts';
import { ARCHIVED_THROUGH, type ArchiveState, MOST_RECORDS_IN_OBJECT, saveState } from './state.ts';

/** A Worker has 128 MB, and holds an object several times over while it rewrites one. */
const MOST_BYTES_IN_OBJECT = 4_000_000;
const GROWTH_PER_OBJECT = 1.02;

export const RECORDS_PREFIX = 'records/';

/** A restored database uses its numbers again, and the random part keeps it from overwriting later objects. */
const newKey = (seq: number, arrival: number): string =>
  `${RECORDS_PREFIX}date=${timestamp(arrival).slice(0, 10)}/${String(seq).padStart(15, '0')}-${randomHex(4)}.jsonl.gz`;

export const dayOfKey = (key: string): number =>
  Date.parse(key.match(/^records\/date=([\d-]{10})\/\d{15}-[\da-f]+\.jsonl\.gz$/)?.[1] ?? '');

/** Records wait until they fill an object or their day ends, unless the database needs their room. */
export function isCopyDue(now: number, isCrowded: boolean): SQL {
  const size = sql`ifnull((select object_size from ${archiveState}), ${MOST_RECORDS_IN_OBJECT})`;
  const oldest = sql`(select received_at from ${records} where seq > ${ARCHIVED_THROUGH} order by seq limit 1)`;
  return sql`(exists (select 1 from ${archiveObjects} where last_seq > ${ARCHIVED_THROUGH})
    or exists (select 1 from ${records} where seq >= ${ARCHIVED_THROUGH} + ${isCrowded ? 1 : size})
    or ${oldest} < ${startOfDay(now)})`;
}

/** The records that come next, as far as they fit one object and one day. */
async function chooseRecords({ db }: ArchiveRun, state: ArchiveState, upTo: number | undefined) {
  const waiting = await db
    .select({ seq: records.seq, arrival: records.receivedAt, bytes: sql<number>`length(cast(body as blob))` })
    .from(records)
    .where(and(gt(records.seq, state.archivedThrough), upTo === undefined ? undefined : lte(records.seq, upTo)))
    .orderBy(records.seq)
    .limit(state.objectSize);
  const endOfDay = startOfDay(waiting[0]?.arrival ?? 0) + DAY_MS;
  let room = MOST_BYTES_IN_OBJECT;
  const end = waiting.findIndex(({ arrival, bytes }) => {
    room -= bytes;
    return room < 0 || arrival >= endOfDay;
  });
  return end === -1 ? waiting : waiting.slice(0, end);
}

/** Writes one object, and moves `state` past it. */
export async function copyRecords(run: ArchiveRun, state: ArchiveState): Promise<void> {
  const { db, bucket, before } = run;
  const unfinished = await db
    .select({ key: archiveObjects.key, lastSeq: archiveObjects.lastSeq })
    .from(archiveObjects)
    .where(gt(archiveObjects.lastSeq, state.archivedThrough))
    .get();
  const chosen = await chooseRecords(run, state, unfinished?.lastSeq);
  const [first, last] = [chosen[0], chosen.at(-1)];
  if (!first || !last) return unfinished && deleteObjects(run, [unfinished.key]);

  const key = unfinished?.key ?? newKey(first.seq, first.arrival);
  const range = { firstSeq: first.seq, lastSeq: last.seq };
  if (!unfinished) {
    const holders = sql`(select ' ' || group_concat(tag, ' ') || ' ' from
      (select distinct substr(device, ${-TAG_LENGTH}) as tag from ${records} where seq between ${first.seq} and ${last.seq}))`;
    await db
      .insert(archiveObjects)
      .values({ key, ...range, firstArrival: first.arrival, lastArrival: last.arrival, holders });
  }
  const rows = (await readForArchive(db, first.seq, last.seq)).filter((row) => Date.parse(row.received_at) >= before);
  const progress = {
    archivedThrough: last.seq,
    objectSize: Math.min(MOST_RECORDS_IN_OBJECT, Math.ceil(state.objectSize * GROWTH_PER_OBJECT)),
  };
  const itsRow = eq(archiveObjects.key, key);
  if (rows.length > 0) await bucket.put(key, await packRecords(rows));
  else await bucket.delete([key]);
  await db.batch([
    rows.length > 0
      ? db
          .update(archiveObjects)
          .set({ ...range, ...summarise(rows) })
          .where(itsRow)
      : db.delete(archiveObjects).where(itsRow),
    saveState(db, state, progress),
  ]);
  Object.assign(state, progress);
}
