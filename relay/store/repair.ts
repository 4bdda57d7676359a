// Replaces a damaged relay.db with a sound one that holds all that could still be read.
import { renameSync } from 'node:fs';
import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import { isDamage } from '../errors.ts';
import { fileStamp, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { type Database, openSqlite } from './database.ts';
import { Store } from './store.ts';

const SUFFIXES = ['-wal', '-shm', ''];
const BUSY_TIMEOUT_MS = 2000;
/** More than the table ever holds. */
const MAX_UNREADABLE_ROWS = 250_000;

type Row = Record<string, SQLInputValue>;

export interface Repair {
  /** Where the damaged file is kept. */
  keptAt: string;
  /** Records that wait to go up. */
  saved: number;
  /** Of those that may have been waiting. When nothing tells how many there were, one. */
  lost: number;
}

/** Hands over each row before the damage. Returns whether there was none. */
function readRows(damaged: DatabaseSync, sql: string, take: (row: Row) => void): boolean {
  try {
    for (const row of damaged.prepare(sql).iterate()) take(row);
    return true;
  } catch (error) {
    if (isDamage(error) || /no such table|constraint failed/.test(String(error))) return false;
    throw error;
  }
}

function insert(db: Database, table: string, row: Row): void {
  const names = Object.keys(row);
  db.run(
    `INSERT OR IGNORE INTO "${table}" (${names.map((name) => `"${name}"`)}) VALUES (${names.map(() => '?')})`,
    ...Object.values(row),
  );
}

/** Steps over bad pages by seeking past them. Returns how many records that may have been waiting were not read. */
function saveRecords(damaged: DatabaseSync, db: Database): number {
  let [seq, unread, skipped] = [0, 0, 0];
  const take = (row: Row): void => {
    const whole = db.get<{ whole: number }>('SELECT json_valid(?) AS whole', row.json ?? null)?.whole;
    if (whole) insert(db, 'records', row);
    // The outbox drains in order, so what lay before a sent record was not waiting.
    unread = row.delivery === 'sent' ? 0 : unread + skipped + (whole ? 0 : 1);
    [seq, skipped] = [Number(row.seq), 0];
  };
  while (!readRows(damaged, `SELECT * FROM records WHERE seq > ${seq} ORDER BY seq`, take)) {
    if (skipped === MAX_UNREADABLE_ROWS) return unread + 1;
    [seq, skipped] = [seq + 1, skipped + 1];
  }
  return unread + skipped;
}

function salvage(damaged: DatabaseSync, db: Database): number {
  // Others then spool, and add nothing to a file that is about to go.
  if (!readRows(damaged, 'BEGIN IMMEDIATE', () => {})) return 1;
  const tables = db.all<{ name: string }>(
    `SELECT name FROM pragma_table_list
     WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%' AND name != 'records'`,
  );
  for (const { name } of tables) readRows(damaged, `SELECT * FROM "${name}"`, (row) => insert(db, name, row));
  return saveRecords(damaged, db);
}

function rebuild(damaged: DatabaseSync, path: string, cause: string): Omit<Repair, 'keptAt'> {
  for (const suffix of SUFFIXES) removeFile(path + suffix);
  const store = new Store(path, BUSY_TIMEOUT_MS);
  try {
    return store.db.transaction(() => {
      const lost = salvage(damaged, store.db);
      store.facts.update('lost', (before) => before + lost);
      store.noteFailure('store', `The database was damaged (${cause}), and has been rebuilt.`);
      return { saved: store.records.pendingCount(), lost };
    });
  } finally {
    store.close();
  }
}

/** The old file stays in place until the new one is whole. Other processes notice that it has been replaced. */
export function repairStore({ database }: Home, cause: string): Repair {
  const [draft, keptAt] = [`${database}.new`, `${database}.damaged`];
  const damaged = openSqlite(database, BUSY_TIMEOUT_MS);
  try {
    const counts = rebuild(damaged, draft, cause);
    for (const suffix of SUFFIXES) {
      removeFile(keptAt + suffix);
      if (fileStamp(database + suffix)) renameSync(database + suffix, keptAt + suffix);
    }
    renameSync(draft, database);
    return { keptAt, ...counts };
  } finally {
    damaged.close();
  }
}
