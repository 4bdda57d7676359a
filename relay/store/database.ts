import { accessSync, constants } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { Damage, hasCode, SQLITE_READONLY, sqliteCodeOf, UserError } from '../base/errors.ts';
import { homeAt } from '../host/home.ts';
import { openSqlite } from '../host/sqlite.ts';
import { olderChosenCopy } from './chosen-format.ts';
import { MIGRATIONS } from './migrations.ts';

/** Of the files that make up one database. */
export const SUFFIXES = ['-wal', '-shm', ''];

interface Prepared {
  statement: StatementSync;
  /** Node 22.19 takes `?1` for a name, which no value in a list reaches. So a statement uses `?` or `?N`, never both. */
  isNumbered: boolean;
}

const byNumber = (values: SQLInputValue[]): Record<string, SQLInputValue> =>
  Object.fromEntries(values.map((value, index) => [`?${index + 1}`, value]));

function mayWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch (error) {
    return hasCode(error, 'ENOENT');
  }
}

/** For a column that holds JSON. */
export function parseStored<T>(json: string): T {
  try {
    return JSON.parse(json);
  } catch {
    throw new Damage('a stored value is not JSON');
  }
}

/** relay.db, migrated, with its statements prepared once. */
export class Database {
  readonly #path: string;
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, Prepared>();

  constructor(path: string, busyTimeoutMs: number) {
    this.#path = path;
    this.#sqlite = openSqlite(path, busyTimeoutMs);
    try {
      this.#sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      if (this.#version() !== MIGRATIONS.length) this.transaction(() => this.#migrate(path));
    } catch (error) {
      this.#sqlite.close();
      throw this.#explained(error);
    }
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    const { statement, isNumbered } = this.#prepared(sql);
    try {
      return Number((isNumbered ? statement.run(byNumber(values)) : statement.run(...values)).changes);
    } catch (error) {
      throw this.#explained(error);
    }
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    const { statement, isNumbered } = this.#prepared(sql);
    return (isNumbered ? statement.get(byNumber(values)) : statement.get(...values)) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    const { statement, isNumbered } = this.#prepared(sql);
    return (isNumbered ? statement.all(byNumber(values)) : statement.all(...values)) as Row[];
  }

  /** A row at a time, for more than should be held in memory. */
  *each<Row>(sql: string): Generator<Row> {
    // Through `#prepared`, so that the statement outlives its iterator.
    yield* this.#prepared(sql).statement.iterate() as Iterable<Row>;
  }

  get isInTransaction(): boolean {
    return this.#sqlite.isTransaction;
  }

  transaction<T>(work: () => T): T {
    if (this.#sqlite.isTransaction) return work();
    this.run('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } finally {
      if (this.#sqlite.isTransaction) this.run('ROLLBACK');
    }
  }

  /** Runs those of an op's migrations that have not run yet, all or none. */
  migrateOp(name: string, steps: readonly string[]): void {
    const version = (): number =>
      this.get<{ version: number }>('SELECT version FROM op_versions WHERE name = ?', name)?.version ?? 0;
    if (version() === steps.length) return;
    this.transaction(() => {
      const done = version();
      if (done > steps.length) throw new UserError(`${this.#path} was written by a newer Holdgate. Upgrade this one.`);
      for (const step of steps.slice(done)) this.#sqlite.exec(step);
      this.run('INSERT OR REPLACE INTO op_versions VALUES (?, ?)', name, steps.length);
    });
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepared(sql: string): Prepared {
    const known = this.#statements.get(sql);
    if (known) return known;
    const statement = this.#sqlite.prepare(sql);
    // A statement may skip a number.
    statement.setAllowUnknownNamedParameters(true);
    const prepared = { statement, isNumbered: /\?\d/.test(sql) };
    this.#statements.set(sql, prepared);
    return prepared;
  }

  #explained(error: unknown): unknown {
    if (sqliteCodeOf(error) !== SQLITE_READONLY) return error;
    const paths = [dirname(this.#path), ...SUFFIXES.map((suffix) => this.#path + suffix)];
    return paths.every(mayWrite) ? new Damage('its header forbids writing') : error;
  }

  #version(): number {
    return this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
  }

  #migrate(path: string): void {
    const version = this.#version();
    if (version > MIGRATIONS.length) throw new UserError(`${path} was written by a newer Holdgate. Upgrade this one.`);
    const older = olderChosenCopy(homeAt(dirname(path)));
    if (older) {
      throw new UserError(
        `The hooks use an older Holdgate, which could not open ${path} after this one. Run ${older}, or choose this copy with \`holdgate install\`.`,
      );
    }
    for (const migration of MIGRATIONS.slice(version)) this.#sqlite.exec(migration);
    this.#sqlite.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  }
}
