import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Migration } from '../worker/runtimes/sqlite.ts';

const directory = join(import.meta.dirname, '../worker/store/migrations');

/** The server's migrations, in the order in which wrangler applies them. */
export function readMigrations(): Migration[] {
  return readdirSync(directory)
    .filter((name) => name.endsWith('.sql'))
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(directory, name), 'utf8') }));
}
