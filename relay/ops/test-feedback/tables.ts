import { OpTables, type PruneTimes } from '../../store/op-tables.ts';
import type { Holder } from '../project.ts';

const MAX_FILES = 200;
/** A runner that has been silent for this long has died. */
const RUNNER_SILENCE_MS = 15_000;

export interface TestRun {
  id: number;
  root: string;
  /** The suite's settings, as JSON. */
  suite: string;
  generation: number;
  changed_at: number;
  /** JSON: the files changed since it last passed. */
  files: string;
  runner: string | null;
  runner_seen_at: number | null;
}

export interface Awaited extends TestRun {
  /** JSON, once the latest change has been tested. */
  result: string | null;
  saw_failure: 0 | 1;
}

export const isUnattended = ({ runner, runner_seen_at }: TestRun, now: number): boolean =>
  runner === null || Math.abs(now - (runner_seen_at ?? 0)) > RUNNER_SILENCE_MS;

const COLUMNS = 'id, root, suite, generation, changed_at, files, runner, runner_seen_at';

/** Background test runs, and who waits for each. */
export class TestRuns extends OpTables {
  /** Voids the result, and any that a run under way would give. */
  noteChange(root: string, suite: string, files: readonly string[], now: number): TestRun {
    const before = this.db.get<TestRun>('SELECT files FROM test_runs WHERE root = ? AND suite = ?', root, suite);
    const all = [...new Set([...files, ...JSON.parse(before?.files ?? '[]')])].slice(0, MAX_FILES);
    return this.db.get(
      `INSERT INTO test_runs (root, suite, generation, changed_at, files) VALUES (?1, ?2, 1, ?3, ?4)
       ON CONFLICT DO UPDATE SET generation = generation + 1, changed_at = ?3, files = ?4, result = NULL
       RETURNING ${COLUMNS}`,
      ...[root, suite, now, JSON.stringify(all)],
    ) as TestRun;
  }

  watch(run: number, { session, agent }: Holder): void {
    const sql = 'INSERT INTO test_watchers VALUES (?, ?, ?, 1, 0) ON CONFLICT DO UPDATE SET waiting = 1';
    this.db.run(sql, session, agent, run);
  }

  awaitedBy({ session, agent }: Holder): Awaited[] {
    return this.db.all(
      `SELECT ${COLUMNS}, result, saw_failure FROM test_watchers CROSS JOIN test_runs ON id = run
       WHERE session = ? AND agent = ? AND waiting`,
      ...[session, agent],
    );
  }

  /** False when they have been told already, or the result has been voided since it was read. */
  markTold({ id, generation }: TestRun, { session, agent }: Holder, failed: boolean): boolean {
    const changed = this.db.run(
      `UPDATE test_watchers SET waiting = 0, saw_failure = ? WHERE session = ? AND agent = ? AND run = ? AND waiting
         AND (SELECT generation FROM test_runs WHERE id = run) = ?`,
      ...[Number(failed), session, agent, id, generation],
    );
    return changed > 0;
  }

  /** Passes the results that a subagent was still waiting for to its lead. */
  handToLead({ session, agent }: Holder): void {
    const sql =
      'DELETE FROM test_watchers WHERE session = ? AND agent = ? RETURNING run, waiting OR saw_failure AS open';
    for (const { run, open } of this.db.all<{ run: number; open: number }>(sql, session, agent)) {
      if (open) this.watch(run, { session, agent: '' });
    }
  }

  unwatch(session: string): void {
    this.db.run('DELETE FROM test_watchers WHERE session = ?', session);
  }

  appoint(id: number, runner: string, now: number): void {
    this.db.run('UPDATE test_runs SET runner = ?, runner_seen_at = ? WHERE id = ?', runner, now, id);
  }

  /** Shows that the runner lives. Undefined, and the runner is let go, when nothing is left for it to do. */
  attend(runner: string, now: number): TestRun | undefined {
    const run = this.db.get<TestRun>(
      `UPDATE test_runs SET runner_seen_at = ?2, runner = iif(
         result IS NULL AND EXISTS (SELECT 1 FROM test_watchers WHERE run = id AND waiting), runner, NULL)
       WHERE runner = ?1 RETURNING ${COLUMNS}`,
      ...[runner, now],
    );
    return run?.runner ? run : undefined;
  }

  /** Kept only if nothing has changed since the run began. */
  finish({ id, generation, runner }: TestRun, result: string, passed: boolean): void {
    this.db.run(
      "UPDATE test_runs SET result = ?, files = iif(?, '[]', files) WHERE id = ? AND generation = ? AND runner = ?",
      ...[result, Number(passed), id, generation, runner],
    );
  }

  override prune({ before }: PruneTimes): void {
    this.db.run('DELETE FROM test_runs WHERE changed_at < ?', before);
  }
}
