import { existsSync, truncateSync } from 'node:fs';
import { isDamage, sqliteCodeOf } from '../base/errors.ts';
import type { Home } from './home.ts';
import { openSqlite } from './sqlite.ts';

const SQLITE_BUSY = 5;

/**
 * Takes an exclusive lock, or returns undefined if it is held. Node has no flock, so SQLite takes the lock:
 * the kernel drops it when the process ends, however it ends, and none can go stale.
 */
export function tryLock(home: Pick<Home, 'lock'>): { release(): void } | undefined {
  const sqlite = openSqlite(home.lock, 0);
  try {
    sqlite.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return { release: () => sqlite.close() };
  } catch (error) {
    sqlite.close();
    if (sqliteCodeOf(error) === SQLITE_BUSY) return undefined;
    // Nothing is kept in it, so an empty file is a sound one.
    if (!isDamage(error)) throw error;
    truncateSync(home.lock);
    return tryLock(home);
  }
}

export function isLocked(home: Pick<Home, 'lock'>): boolean {
  // A check must not create the lock file or the home.
  if (!existsSync(home.lock)) return false;
  const lock = tryLock(home);
  lock?.release();
  return !lock;
}
