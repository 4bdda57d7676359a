// Replaces a damaged relay.db with a sound one that holds all that could still be read.
import { closeSync, openSync, readFileSync, renameSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { describeLoss, type Loss } from '../../schema/loss.ts';
import { isDamage, messageOf, SQLITE_READONLY, sqliteCodeOf, UserError } from '../base/errors.ts';
import { fileStamp, readIfPresent, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { tryLock } from '../host/lock.ts';
import { openSqlite } from '../host/sqlite.ts';
import { SUFFIXES } from './database.ts';
import { salvage } from './salvage.ts';
import { checkFully } from './soundness.ts';
import { Store } from './store.ts';
import type { StoreHandle } from './store-handle.ts';
import { type Remains, removeDatabase } from './wreck.ts';

const BUSY_TIMEOUT_MS = 2000;

/** Undefined when it is sound. */
function damageOf(store: StoreHandle): string | undefined {
  // An open connection may answer from memory.
  store.close();
  try {
    checkFully(store.get().db);
    return undefined;
  } catch (error) {
    if (isDamage(error)) return messageOf(error);
    throw error;
  }
}

/** Others then spool, and add nothing to a file that is about to go. If this cannot write, neither can they. */
function holdWriters(path: string): DatabaseSync {
  const sqlite = openSqlite(path, BUSY_TIMEOUT_MS);
  try {
    sqlite.exec('BEGIN IMMEDIATE');
  } catch (error) {
    if (isDamage(error) || sqliteCodeOf(error) === SQLITE_READONLY) return sqlite;
    sqlite.close();
    throw error;
  }
  return sqlite;
}

function rebuild(remains: Remains, path: string, cause: string): Loss & { saved: number } {
  removeDatabase(path);
  const store = new Store(path, BUSY_TIMEOUT_MS);
  try {
    return store.db.transaction(() => {
      const loss = salvage(remains, `${path}.copy`, store.db);
      store.facts.update('lost', (before) => before + loss.lost);
      if (loss.lost_unknown) store.facts.set('lost_unknown', true);
      store.noteFailure('store', `The database was damaged (${cause}), and has been rebuilt.`);
      return { ...loss, saved: store.records.pendingCount() };
    });
  } finally {
    store.close();
  }
}

/** The old file stays in place until the new one is whole. Other processes notice that it has been replaced. */
function replace(database: string, cause: string): string {
  const [draft, keptAt] = [`${database}.new`, `${database}.damaged`];
  // SQLite drops the log of an empty file as it opens it.
  const walBefore = readIfPresent(`${database}-wal`);
  const held = holdWriters(database);
  // Closing any descriptor of the file would drop the hold.
  const descriptor = openSync(database, 'r');
  try {
    const wal = readIfPresent(`${database}-wal`) ?? walBefore ?? Buffer.alloc(0);
    const { saved, ...loss } = rebuild({ file: readFileSync(descriptor), wal }, draft, cause);
    for (const suffix of SUFFIXES) {
      removeFile(keptAt + suffix);
      if (fileStamp(database + suffix)) renameSync(database + suffix, keptAt + suffix);
    }
    renameSync(draft, database);
    const outbox = `Records that wait to go up: ${saved} saved, ${describeLoss(loss)}.`;
    return `${database} was damaged (${cause}). ${outbox} The old file is ${keptAt}.`;
  } finally {
    held.close();
    closeSync(descriptor);
  }
}

/** Returns what was wrong and what was saved, or undefined when the store is sound. */
export function repairIfDamaged(home: Home, store: StoreHandle): string | undefined {
  if (damageOf(store) === undefined) return undefined;
  const lock = tryLock({ lock: home.repairing });
  if (!lock) throw new UserError('another process is repairing it');
  try {
    // Another may have finished meanwhile.
    const cause = damageOf(store);
    store.close();
    return cause === undefined ? undefined : replace(home.database, cause);
  } finally {
    lock.release();
  }
}
