import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { ensurePrivateFolder, fileStamp } from './files.ts';

/** Loaded on first use, after the entry point has had its chance to silence the "experimental" warning. */
export const sqliteModule = (): typeof import('node:sqlite') => process.getBuiltinModule('node:sqlite');

export function openSqlite(path: string, timeout: number): DatabaseSync {
  ensurePrivateFolder(dirname(path));
  // SQLite would create it readable by all. Closing a descriptor drops this process's locks, so only a new file is opened.
  if (!fileStamp(path)) closeSync(openSync(path, 'a', 0o600));
  return new (sqliteModule().DatabaseSync)(path, { timeout });
}
