import { timestamp } from '../../schema/common.ts';
import type { FleetRecord } from '../../schema/record.ts';
import { DAY_MS, startOfMinute } from '../../schema/time.ts';
import { Conflict, messageOf } from '../base/errors.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import { ActivityQueue, type NewEntry } from './activity-queue.ts';
import { Database, parseStored } from './database.ts';
import { Deliveries } from './deliveries.ts';
import { Facts } from './facts.ts';
import { History, type PastCall } from './history.ts';
import type { OpTables, OpTablesList } from './op-tables.ts';
import { type CallCount, Records } from './records.ts';
import { Replies } from './replies.ts';

const LIMITS = { outbox: 200_000, log: 20_000, history: 20_000, days: 30, activityBytes: 25_000_000 };
/** Pruning is due after this many new records and calls. It is not timed, so changing the clock triggers none. */
const PRUNE_EVERY = 500;

/** The part of a commit that must not be lost, even while the database cannot be written. */
export interface Entry {
  callId: string;
  at: number;
  agent: string;
  answer: string;
  records: { record: FleetRecord; upload: boolean }[];
  count?: CallCount | undefined;
  activity?: NewEntry | undefined;
}

export type StateUpdate = { key: string; update: (stored: unknown) => unknown };
export type OpWrite = { op: string; change: (store: OpStore) => void };
export type OpFailure = { op: string; problem: string };

export interface Commit extends Entry {
  session?: string;
  updates?: StateUpdate[];
  writes?: OpWrite[];
  opFailures?: OpFailure[];
  past?: PastCall | undefined;
}

/** The store as ops see it. It has no SQL, so an op's rows are reached only through that op's `OpTables` class. */
export type OpStore = Omit<Store, 'db' | 'commit' | 'prune' | 'isDueForPruning' | 'close'>;

export class Store {
  readonly db: Database;
  readonly facts: Facts;
  readonly records: Records;
  readonly history: History;
  readonly activity: ActivityQueue;
  readonly replies: Replies;
  readonly deliveries: Deliveries;
  readonly #opTables = new Map<typeof OpTables, OpTables>();
  /** Each agent's last event is stored to the minute, so that most events write nothing for it. */
  readonly #notedMinutes = new Map<string, number>();

  /** `copy` tells this file from one restored from a backup of it. */
  constructor(path: string, busyTimeoutMs: number, copy: string = '') {
    this.db = new Database(path, busyTimeoutMs);
    this.facts = new Facts(this.db);
    this.records = new Records(this.db, this.facts, copy);
    this.history = new History(this.db);
    this.activity = new ActivityQueue(this.db, this.facts, copy);
    this.replies = new Replies(this.db);
    this.deliveries = new Deliveries(this.db);
  }

  /** Opens an op's tables, and migrates them first if they are behind. */
  tables<Class extends typeof OpTables>(Tables: Class): InstanceType<Class> {
    let tables = this.#opTables.get(Tables);
    if (!tables) {
      const { migrations } = Tables;
      if (migrations) this.db.migrateOp(migrations.name, migrations.steps);
      tables = new Tables(this.db);
      // An open transaction may still roll the migration back, so the next use must check again.
      if (!migrations || !this.db.isInTransaction) this.#opTables.set(Tables, tables);
    }
    return tables as InstanceType<Class>;
  }

  transaction<T>(work: () => T): T {
    return this.db.transaction(work);
  }

  recall(session: string, key: string): unknown {
    const sql = 'SELECT json FROM session_state WHERE session = ? AND key = ?';
    const row = this.db.get<{ json: string }>(sql, session, key);
    return row && parseStored(row.json);
  }

  /** Every session's value under a key, the one last changed first. */
  recallAll(key: string): { session: string; at: number; value: unknown }[] {
    return this.db
      .all<{ session: string; at: number; json: string }>(
        'SELECT session, at, json FROM session_state WHERE key = ? ORDER BY at DESC',
        key,
      )
      .map(({ session, at, json }) => ({ session, at, value: parseStored(json) }));
  }

  remember(session: string, key: string, value: unknown, at: number): void {
    const json = JSON.stringify(value ?? null);
    this.db.run('INSERT OR REPLACE INTO session_state VALUES (?, ?, ?, ?)', session, key, at, json);
  }

  noteFailure(op: string, problem: string): void {
    const latest = { last: excerpt(problem, 300), last_at: timestamp(Date.now()) };
    this.facts.update('op_failures', (all) => ({ ...all, [op]: { count: (all[op]?.count ?? 0) + 1, ...latest } }));
  }

  /** Commits all of an event or none. If its call id is known, nothing changes and the first answer is returned. */
  commit(commit: Commit): { answer: string; first: boolean } {
    const { callId, at, agent, answer, session = '' } = commit;
    const minute = startOfMinute(at);
    const committed = this.db.transaction(() => {
      if (!this.db.run('INSERT INTO answers VALUES (?, ?, ?) ON CONFLICT DO NOTHING', callId, at, answer)) {
        const earlier = this.db.get<{ answer: string }>('SELECT answer FROM answers WHERE call_id = ?', callId);
        return { answer: earlier?.answer ?? answer, first: false };
      }
      for (const { record, upload } of commit.records) this.records.add(record, upload);
      for (const { key, update } of commit.updates ?? []) {
        this.remember(session, key, update(this.recall(session, key)), at);
      }
      for (const { op, change } of commit.writes ?? []) this.#writeAlone(op, change);
      for (const { op, problem } of commit.opFailures ?? []) this.noteFailure(op, problem);
      if (commit.past) this.history.add(commit.past, at);
      if (commit.activity) this.activity.add(commit.activity, at);
      if (commit.count) this.records.count(commit.count, at);
      if (this.#notedMinutes.get(agent) !== minute) {
        this.facts.update('last_event', (known) => ({ ...known, [agent]: timestamp(minute) }));
      }
      return { answer, first: true };
    });
    if (committed.first) this.#notedMinutes.set(agent, minute);
    return committed;
  }

  isDueForPruning(): boolean {
    return Math.abs(this.#size() - this.facts.get('pruned_at_size')) >= PRUNE_EVERY;
  }

  prune(now: number, opTables: OpTablesList): void {
    const oldest = now - LIMITS.days * DAY_MS;
    this.db.run('DELETE FROM answers WHERE at < ?', now - DAY_MS);
    this.deliveries.prune(now - DAY_MS);
    this.db.run(
      'DELETE FROM session_state WHERE session IN (SELECT session FROM session_state GROUP BY session HAVING max(at) < ?)',
      oldest,
    );
    this.history.prune(LIMITS.history, oldest);
    this.activity.prune(LIMITS.activityBytes);
    this.records.prune(LIMITS);
    this.records.repeats.prune(now);
    for (const Tables of opTables) this.tables(Tables).prune?.({ now, before: oldest });
    this.facts.set('pruned_at_size', this.#size());
  }

  close(): void {
    this.db.close();
  }

  #size(): number {
    const sql = 'SELECT ifnull((SELECT max(seq) FROM records), 0) + ifnull((SELECT max(seq) FROM history), 0) AS size';
    return this.db.get<{ size: number }>(sql)?.size ?? 0;
  }

  /** Runs a write in a savepoint, so that one op's failure does not undo the other ops' writes. */
  #writeAlone(op: string, change: (store: OpStore) => void): void {
    this.db.run('SAVEPOINT op');
    try {
      change(this);
    } catch (error) {
      if (error instanceof Conflict) throw error;
      this.db.run('ROLLBACK TO op');
      this.noteFailure(op, messageOf(error));
    }
    this.db.run('RELEASE op');
  }
}
