import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { type AsyncBatchRemoteCallback, type AsyncRemoteCallback, drizzle } from 'drizzle-orm/sqlite-proxy';
import type { Database } from '../store/database.ts';

export interface Migration {
  name: string;
  sql: string;
}

interface Query {
  sql: string;
  params: SQLInputValue[];
  method: 'run' | 'all' | 'values' | 'get';
}

export function inTransaction<Result>(sqlite: DatabaseSync, work: () => Result): Result {
  sqlite.exec('begin immediate');
  try {
    const result = work();
    sqlite.exec('commit');
    return result;
  } catch (error) {
    // On a full disk SQLite has rolled back already.
    if (sqlite.isTransaction) sqlite.exec('rollback');
    throw error;
  }
}

/** Records applied migrations in the table that wrangler uses, so that an export of D1 opens here. */
function migrate(sqlite: DatabaseSync, migrations: Migration[]): void {
  sqlite.exec(`create table if not exists d1_migrations (
    id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`);
  const applied = sqlite
    .prepare('select name from d1_migrations')
    .all()
    .map((row) => row.name);
  const unknown = applied.find((name) => !migrations.some((migration) => migration.name === name));
  if (unknown) throw new Error(`a newer version of Holdgate wrote it (migration ${unknown}); upgrade this one`);
  for (const { name, sql } of migrations.filter((migration) => !applied.includes(migration.name))) {
    sqlite.exec(sql);
    sqlite.prepare('insert into d1_migrations (name) values (?)').run(name);
  }
}

function belongsToAnother(sqlite: DatabaseSync): boolean {
  const tables = sqlite.prepare("select name from sqlite_schema where type = 'table'").all();
  return tables.length > 0 && !tables.some(({ name }) => name === 'd1_migrations');
}

export function openSqlite(file: string, migrations: Migration[]): DatabaseSync {
  mkdirSync(dirname(file), { recursive: true });
  // SQLite would make the file readable by every user.
  closeSync(openSync(file, 'a', 0o600));
  const sqlite = new DatabaseSync(file, { timeout: 5000 });
  try {
    if (belongsToAnother(sqlite)) throw new Error("it holds another program's tables; name a new file");
    // Devices forget what is acknowledged, so a commit must outlive a power cut.
    sqlite.exec('pragma journal_mode = wal; pragma synchronous = full');
    // What is deleted must not stay readable in free pages, which a backup copies too.
    sqlite.exec('pragma secure_delete = on');
    // Deno's SQLite has no mathematical functions, and the decay of findings needs this one.
    sqlite.function('pow', { deterministic: true }, (base, exponent) => Number(base) ** Number(exponent));
    inTransaction(sqlite, () => migrate(sqlite, migrations));
    return sqlite;
  } catch (error) {
    sqlite.close();
    throw error;
  }
}

/** What drizzle calls to run one query, and a batch. */
export function queryRunners(sqlite: DatabaseSync): [AsyncRemoteCallback, AsyncBatchRemoteCallback] {
  function execute({ sql, params, method }: Query): { rows: unknown[] } {
    const statement = sqlite.prepare(sql);
    statement.setReturnArrays(true);
    const rows: unknown[] = statement.all(...params);
    // For `get`, drizzle wants the row itself, or undefined.
    return { rows: method === 'get' ? (rows[0] as unknown[]) : rows };
  }
  return [
    async (sql, params, method) => execute({ sql, params, method }),
    // Nothing in a batch awaits, so no other request can run inside its transaction.
    async (queries) => inTransaction(sqlite, () => queries.map(execute)),
  ];
}

export const toDatabase = (sqlite: DatabaseSync): Database => drizzle(...queryRunners(sqlite));

export function bytesInUse(sqlite: DatabaseSync): number {
  const query =
    'select (page_count - freelist_count) * page_size as bytes from pragma_page_count, pragma_freelist_count, pragma_page_size';
  return Number(sqlite.prepare(query).get()?.bytes);
}
