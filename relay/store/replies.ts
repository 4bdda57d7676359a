import type { ReportReply } from '../../schema/report.ts';
import type { Database } from './database.ts';

const COLUMNS = 'record, rule, closed_at, closed_by, reply';
/** Well over what a poll carries, so that a reply which comes again is still known and is not announced twice. */
const REPLIES_KEPT = 500;

/** The fleet's answers to this device's reports. */
export class Replies {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A reply that is known changes nothing. */
  add(replies: readonly ReportReply[]): void {
    this.#db.transaction(() => {
      for (const { record, rule, closed_at, closed_by, reply } of replies) {
        const insert = `INSERT OR IGNORE INTO replies (${COLUMNS}) VALUES (?, ?, ?, ?, ?)`;
        this.#db.run(insert, record, rule, closed_at, closed_by, reply);
      }
      this.#db.run('DELETE FROM replies WHERE seq <= (SELECT max(seq) FROM replies) - ?', REPLIES_KEPT);
    });
  }

  list(): ReportReply[] {
    return this.#db.all<ReportReply>(`SELECT ${COLUMNS} FROM replies ORDER BY seq`);
  }

  unannounced(): ReportReply[] {
    return this.#db.all<ReportReply>(`SELECT ${COLUMNS} FROM replies WHERE NOT announced ORDER BY seq`);
  }

  markAnnounced(record: string): void {
    this.#db.run('UPDATE replies SET announced = 1 WHERE record = ?', record);
  }
}
