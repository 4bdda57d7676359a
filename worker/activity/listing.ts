// What the index says of each batch. A row's `batches` is a JSON object of these listings by the objects' names.
import { type SQL, sql } from 'drizzle-orm';
import type { activityIndex } from '../store/tables.ts';
import { keyOf } from './rows.ts';

export type IndexRow = typeof activityIndex.$inferSelect;

/** An array, since a large fleet keeps twenty million of them. */
export type Listing = [
  isStored: 0 | 1,
  contentDigest: string,
  arrivalMsInDay: number,
  firstCallSecondsFromFirstDay: number,
  lastCallSecondsFromFirstDay: number,
  tags: string,
];

export const listingPath = (name: string): string => `$."${name}"`;
export const storedFlagPath = (name: string): string => `${listingPath(name)}[0]`;

/** Far quicker than parsing the JSON of each row. */
export const lists = (name: string): SQL => sql`instr(batches, ${`"${name}":`}) > 0`;

export interface ListedBatch {
  name: string;
  key: string;
  /** None of its calls is outside these times. */
  firstAt: number;
  lastAt: number;
  tags: string;
}

/** In order of arrival. */
export function batchesOf(row: Pick<IndexRow, 'device' | 'day' | 'firstDay' | 'batches'>): ListedBatch[] {
  const listings: Record<string, Listing> = JSON.parse(row.batches);
  return Object.entries(listings).map(([name, [, , , first, last, tags]]) => ({
    name,
    key: keyOf(row, name),
    firstAt: row.firstDay + first * 1000,
    lastAt: row.firstDay + last * 1000,
    tags,
  }));
}
