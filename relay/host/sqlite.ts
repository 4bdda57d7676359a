import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSync, DatabaseSyncOptions } from 'node:sqlite';
import { ensurePrivateFolder, fileStamp } from './files.ts';

/** Loaded on first use, after the entry point has had its chance to silence the "experimental" warning. */
const sqliteModule = (): typeof import('node:sqlite') => process.getBuiltinModule('node:sqlite');

export const IN_MEMORY = ':memory:';

export function openSqlite(path: string, timeout: number, options?: DatabaseSyncOptions): DatabaseSync {
  if (path !== IN_MEMORY && !fileStamp(path)) {
    ensurePrivateFolder(dirname(path));
    // SQLite would create it readable by all. Closing a descriptor drops this process's locks, so only a new file is opened.
    closeSync(openSync(path, 'a', 0o600));
  }
  return new (sqliteModule().DatabaseSync)(path, { timeout, ...options });
}
