import type { SQL, SQLWrapper } from 'drizzle-orm';
import type { SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { Scope } from '../auth.ts';
import type { Database, Statement } from '../store/database.ts';
import type { Bucket } from './bucket.ts';

/** One run of the archive job. It holds a lease, so no other run works on the bucket meanwhile. */
export interface ArchiveRun extends Scope {
  bucket: Bucket;
  /** What arrived before this time has expired. */
  before: number;
}

/** One kind of object in the bucket, with an index of its own. Retention and erasure reach every kind in `KINDS`. */
export interface ArchiveKind {
  /** Erasure empties other tables that have a `device` column at once, but these are needed to find the objects. */
  index: SQLiteTable[];
  /** Runs in the transaction that starts an erasure. `devices` selects the ids, as a column named `value`. */
  markErased: (db: Database, devices: SQL) => Statement[];
  /** True while an object may hold something of this erased device. Until then it stays in the table `erasures`. */
  stillHolds: (device: SQLWrapper) => SQL;
  /** True when `tidy` has work. This is asked every minute, so it must read next to no rows. */
  isUntidy: (before: number) => SQL;
  /** Deletes some of what was erased or has expired, in a few queries. True when more may be left. */
  tidy: (run: ArchiveRun) => Promise<boolean>;
  /** Runs each hour, to delete expired objects that a restored index does not know. True when more may be left. */
  deleteUnindexed?: (run: ArchiveRun) => Promise<boolean>;
  /** When the oldest thing that is kept arrived, or null. */
  oldest: SQL;
}
