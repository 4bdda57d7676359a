// A session that loops is refused the same call again and again. Those rejects become one record with a count.

import type { FleetRecord } from '../../schema/record.ts';
import { startOfHour } from '../../schema/time.ts';
import { sha256 } from '../base/hash.ts';
import { type Database, parseStored } from './database.ts';

type Reject = Extract<FleetRecord, { kind: 'reject' }>;

/** In each hour, this many alike are records of their own, and go up at once. */
const KEPT_APART = 10;

/**
 * `open_seq` and `open_id` name the record that further repeats add to. It is not sent until it is sealed, since the
 * server takes an id once. A copy restored from a backup may have sent it already, and so adds to none that it did not begin.
 */
export const REPEATS_TABLE = `
  CREATE TABLE repeats (
    digest TEXT PRIMARY KEY, hour INTEGER NOT NULL, seen INTEGER NOT NULL, open_seq INTEGER, open_id TEXT
  ) WITHOUT ROWID;
  CREATE INDEX open_repeats ON repeats (open_id) WHERE open_id IS NOT NULL;
`;

/** For a query of `records`. */
export const IS_SEALED = 'NOT EXISTS (SELECT 1 FROM repeats WHERE open_id = records.id)';

export class Repeats {
  readonly #db: Database;
  readonly #copy: string;

  constructor(db: Database, copy: string) {
    this.#db = db;
    this.#copy = copy;
  }

  /** Has `insert` store the reject, or else a count that takes it in and replaces the earlier count. */
  add(reject: Reject, upload: boolean, insert: (record: Reject) => void): void {
    const { id: _id, ts, ...alike } = reject;
    const hour = startOfHour(Date.parse(ts));
    const digest = sha256(JSON.stringify([alike, upload, hour, this.#copy]), 'base64url');
    const run = this.#db.get<{ seen: number; open_seq: number | null; open_id: string | null }>(
      'INSERT INTO repeats VALUES (?, ?, 1, NULL, NULL) ON CONFLICT DO UPDATE SET seen = seen + 1 RETURNING *',
      digest,
      hour,
    );
    if (!run || run.seen <= KEPT_APART) {
      insert(reject);
      return;
    }
    // The count moves to the end of the log, where the latest reject is looked for.
    const sql = 'DELETE FROM records WHERE seq = ? AND id = ? RETURNING json';
    const open = this.#db.get<{ json: string }>(sql, run.open_seq, run.open_id);
    const { id, count = 0, first_ts = ts } = open ? (parseStored(open.json) as Reject) : reject;
    insert({ ...reject, id, count: count + 1, first_ts });
    this.#db.run('UPDATE repeats SET open_seq = last_insert_rowid(), open_id = ? WHERE digest = ?', id, digest);
  }

  /** Later repeats begin another count. */
  seal(): void {
    this.#db.run('UPDATE repeats SET open_seq = NULL, open_id = NULL WHERE open_id IS NOT NULL');
  }

  /** Forgets the other hours, which seals their counts. */
  prune(now: number): void {
    this.#db.run('DELETE FROM repeats WHERE hour != ?', startOfHour(now));
  }
}
