import { statfsSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import type { Disk } from '../services.ts';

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
      // Deleting zeroes a row, but not the copies that SQLite left behind when it moved the row between pages.
      sqlite.exec('vacuum');
      return emptyLog();
    },
  };
}
