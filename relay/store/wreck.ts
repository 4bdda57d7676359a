// Reads a damaged database, through a copy whose start is replaced with a sound one.
import { writeFileSync } from 'node:fs';
import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { sqliteCodeOf } from '../base/errors.ts';
import { readIfPresent, removeFile } from '../host/files.ts';
import { openSqlite, sqliteModule } from '../host/sqlite.ts';
import { SUFFIXES } from './database.ts';
import { MIGRATIONS } from './migrations.ts';
import type { Row } from './soundness.ts';

/** The first page holds the file's header, and after it the root of the tables' definitions. */
const GRAFT_BYTES = { header: 100, 'first page': 4096 };
const PAGE_COUNT_OFFSET = 28;
/** No memory, an I/O error, a full disk, a file that cannot be opened: these say nothing of what the copy holds. */
const FAULTS_OF_THE_MACHINE = [7, 10, 13, 14];

export interface Remains {
  file: Buffer;
  wal: Buffer;
}

export function removeDatabase(path: string): void {
  for (const suffix of SUFFIXES) removeFile(path + suffix);
}

/** The first migration's definitions fit in one page, and its tables start on the same pages in every file. */
function soundStart(path: string): Buffer {
  removeDatabase(path);
  const model = openSqlite(path, 0);
  try {
    model.exec(`PRAGMA synchronous = OFF; BEGIN; ${MIGRATIONS[0]}; COMMIT`);
  } finally {
    model.close();
  }
  // With no page count, SQLite goes by the file's size.
  return (readIfPresent(path) as Buffer).fill(0, PAGE_COUNT_OFFSET, PAGE_COUNT_OFFSET + 4);
}

export class Wreck {
  readonly #path: string;
  readonly #sqlite: DatabaseSync;

  constructor(path: string, { file, wal }: Remains, graft: keyof typeof GRAFT_BYTES) {
    const length = GRAFT_BYTES[graft];
    writeFileSync(path, Buffer.concat([soundStart(path).subarray(0, length), file.subarray(length)]));
    writeFileSync(`${path}-wal`, wal, { mode: 0o600 });
    this.#path = path;
    this.#sqlite = new (sqliteModule().DatabaseSync)(path, { defensive: false });
    // SQLite then passes over definitions that it cannot parse, and over a file that is too short.
    this.#sqlite.exec('PRAGMA writable_schema = ON');
  }

  /** Hands over each row before the damage. Returns whether there was none. */
  read(sql: string, take: (row: Row) => void): boolean {
    // Named, since Node 22 lets a statement be collected under its iterator.
    let statement: StatementSync | undefined;
    let rows: Iterator<Row> | undefined;
    for (;;) {
      let next: IteratorResult<Row>;
      try {
        statement ??= this.#sqlite.prepare(sql);
        rows ??= statement.iterate();
        next = rows.next();
      } catch (error) {
        if (FAULTS_OF_THE_MACHINE.includes(sqliteCodeOf(error) ?? 0)) throw error;
        return false;
      }
      if (next.done) return true;
      take(next.value);
    }
  }

  discard(): void {
    this.#sqlite.close();
    removeDatabase(this.#path);
  }
}
