// What the index says of each batch. A row's `batches` is a JSON object of these listings by the objects' names.
import { type SQL, sql } from 'drizzle-orm';
import { type activityIndex, erasures } from '../store/tables.ts';
import { keyOf } from './rows.ts';

export type IndexRow = typeof activityIndex.$inferSelect;

/** An array, since a large fleet keeps twenty million of them. */
export type Listing = [
  /** By `DATABASE_NOW`, or 0 until the object is known to be in the bucket. */
  storedAt: number,
  contentDigest: string,
  arrivalMsInDay: number,
  firstCallSecondsFromFirstDay: number,
  lastCallSecondsFromFirstDay: number,
  tags: string,
];

/** Unlike a request's own time, this follows the order in which writes commit, so an export's cursor can rest on it. */
export const DATABASE_NOW = sql<number>`cast(round(1000 * unixepoch('subsec')) as integer)`;

export const listingPath = (name: string): string => `$."${name}"`;
export const storedAtPath = (name: string): string => `${listingPath(name)}[0]`;

/** Far quicker than parsing the JSON of each row. */
export const lists = (name: string): SQL => sql`instr(batches, ${`"${name}":`}) > 0`;

export interface ListedBatch {
  name: string;
  key: string;
  storedAt: number;
  /** None of its calls is outside these times. */
  firstAt: number;
  lastAt: number;
  tags: string;
}

/** In order of arrival. */
export function batchesOf(row: Pick<IndexRow, 'device' | 'day' | 'firstDay' | 'batches'>): ListedBatch[] {
  const listings: Record<string, Listing> = JSON.parse(row.batches);
  return Object.entries(listings).map(([name, [storedAt, , , first, last, tags]]) => ({
    name,
    key: keyOf(row, name),
    storedAt,
    firstAt: row.firstDay + first * 1000,
    lastAt: row.firstDay + last * 1000,
    tags,
  }));
}

/** An erased device's objects wait some minutes to be deleted, and nobody sees them meanwhile. */
export const IS_ERASED = sql`device in (select device from ${erasures})`;
