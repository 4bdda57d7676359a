// The index of the objects that hold records.
import { inArray, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import { archiveObjects } from '../store/tables.ts';
import type { ArchiveRun } from './kind.ts';
import type { ArchivedRecord } from './record-rows.ts';
import { ARCHIVED_THROUGH } from './state.ts';

export type IndexedObject = typeof archiveObjects.$inferSelect;

/** The index names a device by the random end of its id. Two that share one only cost a needless visit. */
export const TAG_LENGTH = 5;

export const tagOf = (device: string): string => device.slice(-TAG_LENGTH);

export const mayHold = (device: SQLWrapper | string): SQL =>
  sql`(holders is null or instr(holders, ' ' || substr(${device}, ${-TAG_LENGTH}) || ' ') > 0)`;

/** The newest object is not finished until the archive's state has moved past it. */
export const IS_FINISHED = sql`+last_seq <= ${ARCHIVED_THROUGH}`;

/** An object that the bucket has lost has no first arrival, so the index by age finds all such objects. */
export const AS_MISSING = { firstArrival: -1 };
export const IS_MISSING = sql`first_arrival < 0`;

/** What the index says of an object with these records, of which there is at least one. */
export function summarise(rows: ArchivedRecord[]) {
  const arrivals = rows.map((row) => Date.parse(row.received_at));
  const times = rows.map((row) => Date.parse(row.ts));
  return {
    firstArrival: Math.min(...arrivals),
    lastArrival: Math.max(...arrivals),
    firstAt: Math.min(...times),
    lastAt: Math.max(...times),
    holders: ` ${[...new Set(rows.map(({ device }) => tagOf(device)))].join(' ')} `,
  };
}

/** The objects go first, so that a kill leaves none that the index does not know. */
export async function deleteObjects({ db, bucket }: ArchiveRun, keys: string[]): Promise<void> {
  await bucket.delete(keys);
  await db.delete(archiveObjects).where(inArray(archiveObjects.key, keys));
}
