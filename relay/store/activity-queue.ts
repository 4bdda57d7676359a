// The tool calls that wait to go up as activity. A call joins its batch when it is made, and a sealed batch never
// changes. So a batch can be sent again under its id after a kill, or from a restored backup, and nothing repeats.
import {
  ACTIVITY_FORMAT,
  type ActivityEntry,
  MAX_ACTIVITY_BYTES,
  MAX_ACTIVITY_ENTRIES,
} from '../../schema/activity.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { type Database, parseStored } from './database.ts';
import type { Facts } from './facts.ts';

/** The queue gives it its number. */
export type NewEntry = Omit<ActivityEntry, 'seq'>;

export interface SealedBatch {
  id: string;
  format: typeof ACTIVITY_FORMAT;
  entries: ActivityEntry[];
}

/** Room for the batch's own fields, and in each call for its number and a comma. */
const BATCH_OVERHEAD = 200;
const ENTRY_OVERHEAD = 24;
/** They are kept so that `status --uploads` can show them. */
const SENT_BATCHES_KEPT = 10;
const IS_WAITING = "state IN ('open', 'sealed')";

export class ActivityQueue {
  readonly #db: Database;
  readonly #facts: Facts;
  readonly #copy: string;

  /** A restored copy's open batch may have gone up already, so only the `copy` that began a batch adds to it. */
  constructor(db: Database, facts: Facts, copy: string) {
    this.#db = db;
    this.#facts = facts;
    this.#copy = copy;
  }

  add(entry: NewEntry, now: number): void {
    const json = JSON.stringify(entry);
    const bytes = Buffer.byteLength(json) + ENTRY_OVERHEAD;
    this.#db.transaction(() => {
      const batch = this.#batchWithRoom(bytes, now);
      this.#db.run('INSERT INTO activity_calls (batch, json) VALUES (?, ?)', batch, json);
      this.#db.run('UPDATE activity_batches SET calls = calls + 1, bytes = bytes + ? WHERE seq = ?', bytes, batch);
    });
  }

  /** When the oldest batch that still takes calls was begun. */
  oldestOpen(): number | undefined {
    const sql = "SELECT min(begun_at) AS at FROM activity_batches WHERE state = 'open'";
    return this.#db.get<{ at: number | null }>(sql)?.at ?? undefined;
  }

  sealAll(): void {
    if (this.oldestOpen() !== undefined) this.#move('open', 'sealed');
  }

  oldestSealed(): SealedBatch | undefined {
    const sql = "SELECT seq, id FROM activity_batches WHERE state = 'sealed' ORDER BY seq LIMIT 1";
    const batch = this.#db.get<{ seq: number; id: string }>(sql);
    if (!batch) return undefined;
    const rows = this.#db.all<CallRow>('SELECT seq, json FROM activity_calls WHERE batch = ? ORDER BY seq', batch.seq);
    // With no rows, another process has dropped the batch since it was found.
    return rows.length > 0 ? { id: batch.id, format: ACTIVITY_FORMAT, entries: rows.map(entryOf) } : undefined;
  }

  markSent(id: string): void {
    this.#db.run("UPDATE activity_batches SET state = 'sent' WHERE id = ?", id);
  }

  /** For a batch that the server will never take. */
  markLost(id: string): void {
    this.#lose("id = ? AND state = 'sealed'", id);
  }

  waitingCount(): number {
    return this.#count(IS_WAITING);
  }

  /** For calls that nobody wants any longer, and that are therefore no loss. */
  discardWaiting(): void {
    this.#drop(IS_WAITING);
  }

  /** The newest calls that went up or are waiting to, oldest first. */
  uploads(limit: number): { record: { kind: 'activity' } & ActivityEntry; delivery: string }[] {
    return this.#db
      .all<CallRow & { state: string }>(
        `SELECT call.seq, json, state FROM activity_calls AS call JOIN activity_batches AS owner ON owner.seq = batch
         WHERE state != 'withheld' ORDER BY call.seq DESC LIMIT ?`,
        limit,
      )
      .reverse()
      .map((row) => ({
        record: { kind: 'activity', ...entryOf(row) },
        delivery: row.state === 'sent' ? 'sent' : 'pending',
      }));
  }

  /** On leaving a fleet: what waits is kept for that fleet alone. */
  withhold(fleet: string): void {
    this.#drop("state = 'sent'");
    this.#db.run(`UPDATE activity_batches SET state = 'withheld', fleet = ? WHERE ${IS_WAITING}`, fleet);
  }

  /** On joining a fleet. What was kept for another is dropped, and is lost if that one's name was `unknown`. */
  resume(fleet: string, unknown: string): void {
    this.#lose("state = 'withheld' AND fleet = ?", unknown);
    this.#drop("state = 'withheld' AND fleet != ?", fleet);
    this.#move('withheld', 'sealed');
  }

  /** Past `maxBytes`, the oldest batches that wait are lost. */
  prune(maxBytes: number): void {
    this.#drop(
      "seq IN (SELECT seq FROM activity_batches WHERE state = 'sent' ORDER BY seq DESC LIMIT -1 OFFSET ?)",
      SENT_BATCHES_KEPT,
    );
    this.#lose(
      `seq IN (SELECT seq FROM (
         SELECT seq, sum(bytes) OVER (ORDER BY seq DESC) AS total FROM activity_batches WHERE ${IS_WAITING}
       ) WHERE total > ?)`,
      maxBytes,
    );
  }

  /** After a repair: counts the calls that the damage took, and those whose batch it took. */
  reconcile(): void {
    const waited = this.waitingCount();
    const orphans = this.#db.run('DELETE FROM activity_calls WHERE batch NOT IN (SELECT seq FROM activity_batches)');
    this.#db.run(
      'UPDATE activity_batches SET calls = (SELECT count(*) FROM activity_calls WHERE batch = activity_batches.seq)',
    );
    this.#drop('calls = 0');
    this.#countLost(orphans + waited - this.waitingCount());
  }

  #batchWithRoom(bytes: number, now: number): number {
    const open = this.#db.get<{ seq: number; calls: number; bytes: number }>(
      "SELECT seq, calls, bytes FROM activity_batches WHERE state = 'open' AND copy = ?",
      this.#copy,
    );
    if (open && open.calls < MAX_ACTIVITY_ENTRIES && open.bytes + bytes <= MAX_ACTIVITY_BYTES) return open.seq;
    if (open) this.#db.run("UPDATE activity_batches SET state = 'sealed' WHERE seq = ?", open.seq);
    const sql = `INSERT INTO activity_batches (id, copy, begun_at, state, calls, bytes)
                 VALUES (?, ?, ?, 'open', 0, ${BATCH_OVERHEAD}) RETURNING seq`;
    return (this.#db.get(sql, timePrefixedId(now), this.#copy, now) as { seq: number }).seq;
  }

  #move(from: string, to: string): void {
    this.#db.run('UPDATE activity_batches SET state = ? WHERE state = ?', to, from);
  }

  #count(where: string, ...values: (string | number)[]): number {
    const sql = `SELECT total(calls) AS calls FROM activity_batches WHERE ${where}`;
    return this.#db.get<{ calls: number }>(sql, ...values)?.calls ?? 0;
  }

  #drop(where: string, ...values: (string | number)[]): void {
    this.#db.transaction(() => {
      this.#db.run(
        `DELETE FROM activity_calls WHERE batch IN (SELECT seq FROM activity_batches WHERE ${where})`,
        ...values,
      );
      this.#db.run(`DELETE FROM activity_batches WHERE ${where}`, ...values);
    });
  }

  #lose(where: string, ...values: (string | number)[]): void {
    this.#db.transaction(() => {
      this.#countLost(this.#count(where, ...values));
      this.#drop(where, ...values);
    });
  }

  #countLost(calls: number): void {
    if (calls === 0) return;
    this.#facts.update('lost', (lost) => lost + calls);
    this.#facts.update('activity_lost', (lost) => lost + calls);
  }
}

type CallRow = { seq: number; json: string };

const entryOf = ({ seq, json }: CallRow): ActivityEntry => ({ seq, ...parseStored<NewEntry>(json) });
