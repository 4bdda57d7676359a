import { and, type Column, desc, eq, lt, type SQL, sql } from 'drizzle-orm';
import type { BatchItem } from 'drizzle-orm/batch';
import type { AnySQLiteColumn, BaseSQLiteDatabase, SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { SqliteRemoteDatabase } from 'drizzle-orm/sqlite-proxy';

/** What behaves alike on D1 and SQLite. `batch` is the only transaction; raw `run` and `all` differ between them. */
export type Database = Pick<BaseSQLiteDatabase<'async', unknown>, 'select' | 'insert' | 'update' | 'delete'> &
  Pick<SqliteRemoteDatabase, 'batch'>;

export type Statement = BatchItem<'sqlite'>;

/** In a batch: the last insert, update or delete before this statement changed a row. */
export const PREVIOUS_CHANGED = sql`changes() > 0`;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** Callers fetch one row more than `limit`, which shows whether another page follows. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  toItem: (row: Row) => Item,
  toCursor: (row: Row) => string,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), next: last === undefined ? null : toCursor(last) };
}

/** Reads a page of a list, newest first. The `key` column orders it, and the item's field of that name is the cursor. */
export async function newestFirst<Row, Item>(
  select: { where(filter?: SQL): { orderBy(order: SQL): { limit(rows: number): PromiseLike<Row[]> } } },
  key: AnySQLiteColumn<{ name: keyof NoInfer<Item> & string }>,
  { cursor, limit }: { cursor?: string | number | undefined; limit: number },
  toItem: (row: Row) => Item,
  filter?: SQL,
): Promise<Page<Item>> {
  const wanted = and(cursor === undefined ? undefined : lt(key, cursor), filter);
  const rows = await select
    .where(wanted)
    .orderBy(desc(key))
    .limit(limit + 1);
  return toPage(rows, limit, toItem, (row) => String(toItem(row)[key.name as keyof Item]));
}

export function eqIfGiven(column: Column, value: string | undefined): SQL | undefined {
  return value === undefined ? undefined : eq(column, value);
}

/** Deletes at most `most` of the rows that meet the condition, so that one run of a job stays bounded. */
export const deleteUpTo = (db: Database, table: SQLiteTable, when: SQL | undefined, most: number): Statement =>
  db.delete(table).where(sql`rowid in (select rowid from ${table} where ${when} limit ${most})`);
