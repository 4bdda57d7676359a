import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { type FleetRecord, RECORD_FORMAT, type Variant } from '../../schema/record.ts';
import { HOUR_MS, startOfHour } from '../../schema/time.ts';
import { type Database, parseStored } from './database.ts';
import type { Facts } from './facts.ts';
import { IS_SEALED, Repeats } from './repeats.ts';

export type Delivery = 'local' | 'pending' | 'sent' | 'refused';

export interface PendingRecord {
  id: string;
  seq: number;
  json: string;
}

export interface CallCount {
  serial?: number | undefined;
  variant?: Variant | undefined;
  result: 'allowed' | 'refused' | 'errors';
}

export interface RecordQuery {
  kind?: string | undefined;
  rule?: string | undefined;
  session?: string | undefined;
  since?: string | undefined;
  /** Leaves out what stays on this machine. */
  uploads?: boolean;
  limit: number;
}

interface OpenCounts {
  id: string;
  hour: number;
  serial: number;
  variant: Variant;
  allowed: number;
  refused: number;
  errors: number;
}

function sealed({ id, hour, serial, variant, allowed, refused, errors }: OpenCounts): FleetRecord {
  const header = { id, format: RECORD_FORMAT, ts: timestamp(hour) };
  return { ...header, kind: 'counts', ...(serial > 0 && { serial, variant }), allowed, refused, errors };
}

/** An id that starts with its record's time saves the server an index entry. */
const idOfCounts = (now: number): string => timePrefixedId(startOfHour(now));

/** A record of this one call. */
export function countsRecordOf({ serial = 0, variant = 'stable', result }: CallCount, now: number): FleetRecord {
  const counts = { allowed: 0, refused: 0, errors: 0, [result]: 1 };
  return sealed({ id: idOfCounts(now), hour: startOfHour(now), serial, variant, ...counts });
}

/** People and subagents wrote these, and nothing can write them again. */
const IS_WRITTEN = "kind IN ('note', 'journal')";
/** How many records a row stands for. */
const WEIGHT = "ifnull(json ->> 'count', 1) AS weight";
const totalOf = (rows: readonly { weight: number }[]): number => rows.reduce((sum, { weight }) => sum + weight, 0);

/** The local log of records, and the outbox within it. */
export class Records {
  readonly #db: Database;
  readonly #facts: Facts;
  readonly #copy: string;
  readonly repeats: Repeats;

  constructor(db: Database, facts: Facts, copy: string) {
    this.#db = db;
    this.#facts = facts;
    this.#copy = copy;
    this.repeats = new Repeats(db, copy);
  }

  /** A reject must be added in a transaction, as a commit does. */
  add(record: FleetRecord, upload: boolean): void {
    if (record.kind === 'reject') this.repeats.add(record, upload, (kept) => this.#insert(kept, upload));
    else this.#insert(record, upload);
  }

  #insert(record: FleetRecord, upload: boolean): void {
    this.#db.run(
      'INSERT INTO records (kind, delivery, id, json) VALUES (?, ?, ?, ?)',
      record.kind,
      upload ? 'pending' : 'local',
      record.id,
      JSON.stringify(record),
    );
  }

  /** Returns the newest records that match, oldest first. */
  list({ kind, rule, session, since, uploads, limit }: RecordQuery): { record: FleetRecord; delivery: Delivery }[] {
    const rows = this.#db.all<{ json: string; delivery: Delivery }>(
      `SELECT json, delivery FROM records
       WHERE (?1 IS NULL OR kind = ?1) AND (?2 IS NULL OR json ->> 'rule' = ?2)
         AND (?3 IS NULL OR json ->> 'session' = ?3) AND (?4 IS NULL OR json ->> 'ts' >= ?4)
         AND (NOT ?5 OR delivery != 'local')
       ORDER BY seq DESC LIMIT ?6`,
      kind ?? null,
      rule ?? null,
      session ?? null,
      since ?? null,
      uploads ? 1 : 0,
      limit,
    );
    return rows.reverse().map(({ json, delivery }) => ({ record: parseStored(json), delivery }));
  }

  count({ serial, variant, result }: CallCount, now: number): void {
    const values = [startOfHour(now), serial ?? 0, variant ?? 'stable', result, this.#copy];
    const added = this.#db.run(
      `UPDATE open_counts
       SET allowed = allowed + (?4 = 'allowed'), refused = refused + (?4 = 'refused'), errors = errors + (?4 = 'errors')
       WHERE hour = ?1 AND serial = ?2 AND variant = ?3 AND copy = ?5`,
      ...values,
    );
    if (added > 0) return;
    this.#db.run(
      "INSERT INTO open_counts VALUES (?1, ?2, ?3, ?4 = 'allowed', ?4 = 'refused', ?4 = 'errors', ?6, ?5)",
      ...values,
      idOfCounts(now),
    );
  }

  /** Turns the running counts into records, which never change and so can be sent again safely. */
  sealCounts(hoursEndedBy = Infinity): void {
    this.#db.transaction(() => {
      this.repeats.seal();
      const sql = 'DELETE FROM open_counts WHERE hour <= ? RETURNING *';
      for (const counts of this.#db.all<OpenCounts>(sql, hoursEndedBy - HOUR_MS)) this.add(sealed(counts), true);
    });
  }

  /** Returns the oldest records in the outbox. */
  pending(limit: number): PendingRecord[] {
    return this.#db.all(
      `SELECT seq, id, json FROM records WHERE delivery = 'pending' AND ${IS_SEALED} ORDER BY seq LIMIT ?`,
      limit,
    );
  }

  pendingCount(): number {
    return this.#db.get<{ n: number }>("SELECT count(*) AS n FROM records WHERE delivery = 'pending'")?.n ?? 0;
  }

  /** Takes records out of the outbox once the Worker has sent its receipt. Refused ones are kept aside, and counted as lost. */
  settle(sent: readonly PendingRecord[], refused: readonly PendingRecord[]): void {
    const mark = (delivery: Delivery, { seq, id }: PendingRecord): { weight: number }[] =>
      this.#db.all(
        `UPDATE records SET delivery = ? WHERE seq = ? AND id = ? AND delivery = 'pending' RETURNING ${WEIGHT}`,
        delivery,
        seq,
        id,
      );
    this.#db.transaction(() => {
      for (const record of sent) mark('sent', record);
      this.#countLost(totalOf(refused.flatMap((record) => mark('refused', record))));
    });
  }

  /** What was meant for one fleet must never reach the next. Returns how many records that holds back. */
  withdrawPending(): number {
    this.#db.run('DELETE FROM open_counts');
    this.repeats.seal();
    return this.#db.run("UPDATE records SET delivery = 'local' WHERE delivery = 'pending'");
  }

  /**
   * Past the outbox's cap, counts go first, then rejects, and notes and journal entries last. Each is counted as lost.
   * In the log, notes and journal entries have a cap of their own, so that nothing else pushes them out.
   */
  prune(limits: { outbox: number; log: number }): void {
    this.#db.transaction(() => {
      const dropped = this.#db.all<{ weight: number }>(
        `DELETE FROM records WHERE seq IN
           (SELECT seq FROM records WHERE delivery = 'pending'
            ORDER BY kind != 'counts', kind != 'reject', ${IS_WRITTEN}, seq LIMIT ?)
         RETURNING ${WEIGHT}`,
        Math.max(0, this.pendingCount() - limits.outbox),
      );
      this.#countLost(totalOf(dropped));
      for (const group of [IS_WRITTEN, `NOT ${IS_WRITTEN}`]) {
        this.#db.run(
          `DELETE FROM records WHERE seq IN
             (SELECT seq FROM records WHERE delivery != 'pending' AND ${group} ORDER BY seq DESC LIMIT -1 OFFSET ?)`,
          limits.log,
        );
      }
    });
  }

  #countLost(count: number): void {
    if (count > 0) this.#facts.update('lost', (lost) => lost + count);
  }
}
