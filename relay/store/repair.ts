// Finds damage in relay.db. A damaged file is set aside, and its readable rows are copied into a new one.

import { renameSync } from 'node:fs';
import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import * as v from 'valibot';
import { Count } from '../../schema/common.ts';
import { describeLoss, type Loss } from '../../schema/device-state.ts';
import { Damage, isDamage, messageOf, SQLITE_READONLY, sqliteCodeOf, UserError } from '../base/errors.ts';
import { fileStamp, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { tryLock } from '../host/lock.ts';
import { IN_MEMORY, openSqlite } from '../host/sqlite.ts';
import { type Database, SUFFIXES } from './database.ts';
import { FACTS } from './facts.ts';
import type { OpTablesList } from './op-tables.ts';
import { Store } from './store.ts';
import type { StoreHandle } from './store-handle.ts';

type Row = Record<string, SQLInputValue>;

const BUSY_TIMEOUT_MS = 2000;
/** SQLite's codes for no memory, an I/O error, a full disk and a file that cannot be opened. None is the fault of a row. */
const MACHINE_FAULTS = [7, 10, 13, 14];
/** Leaves out what SQLite makes by itself, since that can change with its version. A table follows those it refers to. */
const DEFINITIONS = `SELECT name, sql, list.type FROM sqlite_schema LEFT JOIN pragma_table_list AS list USING (name)
  WHERE name NOT GLOB 'sqlite_*' AND list.type IS NOT 'shadow' ORDER BY sqlite_schema.rowid`;

const definitionsOf = (db: Database): { name: string; sql: string; type: string | null }[] => db.all(DEFINITIONS);
const tablesOf = (db: Database): string[] => definitionsOf(db).flatMap((one) => (one.type === 'table' ? one.name : []));

/** SQLite checks pages, but not the values in them. In any table, a column named `json` must hold JSON. */
function isValidRow(table: string, row: Row): boolean {
  if (table === 'open_counts') return [row.hour, row.allowed, row.refused, row.errors].every((n) => v.is(Count, n));
  const schema = (table === 'facts' && (FACTS as v.ObjectEntries)[String(row.key)]) || v.unknown();
  return row.json == null || v.safeParse(v.pipe(v.string(), v.parseJson(), schema), row.json).success;
}

/** Throws if a definition has changed or a row is invalid. By default it reads only the small tables that a sync needs. */
export function checkTables(db: Database, tables: string[] = ['facts', 'open_counts']): void {
  const model = new Store(IN_MEMORY, 0);
  const expected = definitionsOf(model.db);
  model.close();
  const found = new Map(definitionsOf(db).map(({ name, sql }) => [name, sql]));
  const changed = expected.find(({ name, sql }) => found.get(name) !== sql);
  if (changed) throw new Damage(`the definition of ${changed.name} has changed`);
  for (const table of tables) {
    for (const row of db.each<Row>(`SELECT * FROM "${table}"`)) {
      if (!isValidRow(table, row)) throw new Damage(`a row of ${table} cannot be read`);
    }
  }
}

/** Reads the whole file, and describes the first damage in it. */
function findDamage(store: StoreHandle): string | undefined {
  // An open connection may answer from its cache.
  store.close();
  try {
    const { db } = store.get();
    checkTables(db, tablesOf(db));
    // A damaged header can forbid writing, and only a write shows that.
    db.transaction(() => db.run('DELETE FROM facts WHERE false'));
    const verdict = db.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')?.integrity_check;
    return verdict === 'ok' ? undefined : verdict?.split('\n').at(-1);
  } catch (error) {
    if (isDamage(error)) return messageOf(error);
    throw error;
  }
}

/** Returns false if SQLite refused the work because of what the damaged file holds. */
function succeeds(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (MACHINE_FAULTS.includes(sqliteCodeOf(error) ?? 0)) throw error;
    return false;
  }
}

/** Copies valid rows until one cannot be read. Columns are matched by position, since a name may be damaged. */
function copyRows(from: DatabaseSync, to: Database, table: string, where = ''): { isRead: boolean; dropped: Row[] } {
  const columns = to.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', table);
  const dropped: Row[] = [];
  const isRead = succeeds(() => {
    const select = from.prepare(`SELECT * FROM "${table}" NOT INDEXED ${where}`);
    for (const found of select.iterate()) {
      const values = Object.values(found);
      const row = Object.fromEntries(values.map((value, position) => [columns[position]?.name, value]));
      // Node 22 would collect the statement under its iterator if the loop did not use it.
      const names = select.columns().map((_, position) => `"${columns[position]?.name}"`);
      const insert = `INSERT INTO "${table}" (${names}) VALUES (${names.map(() => '?')})`;
      if (!isValidRow(table, row) || !succeeds(() => to.run(insert, ...values))) dropped.push(row);
    }
  });
  return { isRead, dropped };
}

/** Copies every table, and returns what the fleet will never receive. */
function copyTables(from: DatabaseSync, to: Database): Loss {
  const loss = { lost: 0, lost_unknown: false };
  for (const table of tablesOf(to)) {
    // The new file keeps its own count of the ops' migrations.
    if (table === 'op_versions') continue;
    const { isRead, dropped } = copyRows(from, to, table);
    if (table === 'open_counts') loss.lost += dropped.length;
    if (['open_counts', 'facts', 'activity_batches'].includes(table)) loss.lost_unknown ||= !isRead;
    // A dropped fact may have been the count of earlier losses.
    if (table === 'facts')
      loss.lost_unknown ||= dropped.some(({ key }) => /^lost/.test(`${key}`) || !(`${key}` in FACTS));
    if (table !== 'records' || (isRead && dropped.length === 0)) continue;
    // The outbox's index names the records that were waiting, so each is fetched past the damage or counted.
    const isCounted = succeeds(() => {
      for (const { seq } of from
        .prepare("SELECT seq FROM records INDEXED BY outbox WHERE delivery = 'pending'")
        .all()) {
        const isSaved = (): unknown => to.get('SELECT 1 FROM records WHERE seq = ?', Number(seq));
        if (!isSaved()) copyRows(from, to, table, `WHERE seq = ${Number(seq)}`);
        if (!isSaved()) loss.lost++;
      }
    });
    loss.lost_unknown ||= !isCounted;
  }
  return loss;
}

/** Writes a new database at `path`, and describes what became of the outbox. */
function rebuild(damaged: DatabaseSync, path: string, cause: string, opTables: OpTablesList): string {
  for (const suffix of SUFFIXES) removeFile(path + suffix);
  const store = new Store(path, BUSY_TIMEOUT_MS);
  try {
    return store.db.transaction(() => {
      // Opening an op's tables creates them, so that their rows can be copied.
      for (const Tables of opTables) store.tables(Tables);
      const loss = copyTables(damaged, store.db);
      store.facts.update('lost', (before) => before + loss.lost);
      store.activity.reconcile();
      if (loss.lost_unknown) store.facts.set('lost_unknown', true);
      store.noteFailure('store', `The database was damaged (${cause}), and has been rebuilt.`);
      return `Records that wait to go up: ${store.records.pendingCount()} saved, ${describeLoss(loss)}.`;
    });
  } finally {
    store.close();
  }
}

/** The old file stays in place until the new one is whole. Other processes notice that it has been replaced. */
function replace(database: string, cause: string, opTables: OpTablesList): string {
  const [draft, keptAt] = [`${database}.new`, `${database}.damaged`];
  const damaged = openSqlite(database, BUSY_TIMEOUT_MS, { defensive: false });
  try {
    try {
      // The pragma lets SQLite read past a broken definition. The write lock sends other processes' records to the spool.
      damaged.exec('PRAGMA writable_schema = ON; BEGIN IMMEDIATE');
    } catch (error) {
      // If the file is too damaged to lock, no other process can write to it either.
      if (!isDamage(error) && sqliteCodeOf(error) !== SQLITE_READONLY) throw error;
    }
    const outcome = rebuild(damaged, draft, cause, opTables);
    for (const suffix of SUFFIXES) {
      removeFile(keptAt + suffix);
      if (fileStamp(database + suffix)) renameSync(database + suffix, keptAt + suffix);
    }
    renameSync(draft, database);
    return `${database} was damaged (${cause}). ${outcome} The old file is ${keptAt}.`;
  } finally {
    damaged.close();
  }
}

/** Returns what was wrong and what was saved, or undefined when the store is sound. */
export function repairIfDamaged(home: Home, store: StoreHandle, opTables: OpTablesList): string | undefined {
  if (findDamage(store) === undefined) return undefined;
  const lock = tryLock({ lock: home.repairing });
  if (!lock) throw new UserError('another process is repairing it');
  try {
    // Another process may have repaired it before this one took the lock.
    const cause = findDamage(store);
    store.close();
    return cause === undefined ? undefined : replace(home.database, cause, opTables);
  } finally {
    lock.release();
  }
}
