import type { Database } from './database.ts';
import type { Holder } from './reservations.ts';

/** Who is about to run which of Holdgate's own commands and tools. */
export class Callers {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  expect(call: string, { session, agent }: Holder, now: number): void {
    this.#db.run('INSERT INTO expected_calls VALUES (?, ?, ?, ?)', call, session, agent, now);
  }

  /** Newest first. */
  expecting(call: string, since: number): Holder[] {
    const sql = 'SELECT session, agent FROM expected_calls WHERE call = ? AND at > ? ORDER BY rowid DESC';
    return this.#db.all(sql, call, since);
  }

  /** Each of several who make the same call at once is taken once. */
  take(call: string, likelySession: string, since: number): Holder | undefined {
    return this.#db.get(
      `DELETE FROM expected_calls WHERE rowid =
         (SELECT rowid FROM expected_calls WHERE call = ? AND at > ? ORDER BY session = ? DESC, rowid DESC LIMIT 1)
       RETURNING session, agent`,
      ...[call, since, likelySession],
    );
  }

  forget({ session, agent }: Holder, call?: string): void {
    const sql = 'DELETE FROM expected_calls WHERE session = ? AND agent = ? AND call = coalesce(?, call)';
    this.#db.run(sql, session, agent, call ?? null);
  }

  prune(before: number): void {
    this.#db.run('DELETE FROM expected_calls WHERE at < ?', before);
  }
}
