import { statfsSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import type { Disk } from '../services.ts';
import { inTransaction } from './sqlite.ts';

/**
 * `secure_delete` zeroes a row, but not the copies that SQLite left behind when it moved the row between pages, nor
 * pages that were freed without it. So every page is freed once more. VACUUM would do, but Deno's permissions bar it.
 */
function rewritePages(sqlite: DatabaseSync): void {
  const { freelist_count: freePages } = sqlite.prepare('pragma freelist_count').get() ?? {};
  sqlite.exec(`create table filler as
      with recursive pages(n) as (select 0 union all select n + 1 from pages where n < ${freePages})
      select zeroblob(page_size) from pages, pragma_page_size;
    drop table filler`);
  // Only a table without triggers is emptied whole, rather than row by row.
  const triggers = sqlite.prepare("select name, sql from sqlite_schema where type = 'trigger'").all();
  for (const { name } of triggers) sqlite.exec(`drop trigger "${name}"`);
  const tables = sqlite.prepare("select name from sqlite_schema where type = 'table' and name not glob 'sqlite_*'");
  for (const { name } of tables.all()) {
    sqlite.exec(`create temp table kept as select * from "${name}" not indexed;
      delete from "${name}";
      insert into "${name}" select * from kept;
      drop table kept`);
  }
  for (const { sql } of triggers) sqlite.exec(String(sql));
}

export function diskOf(sqlite: DatabaseSync, file: string, mayMeasure: boolean): Disk {
  const number = (query: string): number => Number(Object.values(sqlite.prepare(query).get() ?? {})[0]);
  const fileBytes = (): number => number('select page_count * page_size from pragma_page_count, pragma_page_size');
  function freeBytes(): number {
    const { bavail, bsize } = statfsSync(file);
    return bavail * bsize;
  }
  /** False while another program, such as a backup, is reading from the log. */
  const emptyLog = (): boolean => number('pragma wal_checkpoint(truncate)') === 0;

  return {
    capacityBytes: () => (mayMeasure ? fileBytes() + freeBytes() : undefined),
    scrub() {
      if (!emptyLog()) return false;
      if (mayMeasure && freeBytes() < 2 * fileBytes()) {
        console.error(`To finish an erasure, the disk of ${file} needs twice that file's size free.`);
        return false;
      }
      inTransaction(sqlite, () => rewritePages(sqlite));
      return emptyLog();
    },
  };
}
