import { type SQL, sql } from 'drizzle-orm';
import { copyRecords, isCopyDue } from '../archive/copy-records.ts';
import type { ArchiveRun } from '../archive/kind.ts';
import { KINDS } from '../archive/kinds.ts';
import { type ArchiveState, saveState, startOfArchive, takeLease } from '../archive/state.ts';
import { adoptStrays } from '../archive/strays.ts';
import { rootCause } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { mayBeFreePlan, sizeLimit } from '../store/size-limit.ts';
import { archiveState } from '../store/tables.ts';
import type { Job } from './job.ts';
import { isSweepMinute } from './retention.ts';

/** How many steps each task takes in a run. A step handles about one object. */
const STEPS = { freePlan: 1, paidPlan: 10, disk: 50 };
const MAX_ERROR_LENGTH = 300;

interface Task {
  isDue: SQL;
  /** True when another step may follow. */
  step: (state: ArchiveState) => Promise<boolean>;
}

async function whichAreDue(db: Database, tasks: Task[]): Promise<Task[]> {
  const answers = sql<string>`json_array(${sql.join(
    tasks.map(({ isDue }) => isDue),
    sql`, `,
  )})`;
  const due = JSON.parse((await db.select({ answers }).from(sql`(select 1)`).get())?.answers ?? '[]');
  return tasks.filter((_, index) => due[index]);
}

function tasksOf(run: ArchiveRun, isCrowded: boolean): Task[] {
  const copy: Task = {
    isDue: isCopyDue(run.now, isCrowded),
    async step(state) {
      await copyRecords(run, state);
      return (await whichAreDue(run.db, [copy])).length > 0;
    },
  };
  const sweep: Task = {
    // After a failure, this also finds out whether the bucket works again.
    isDue: sql`not exists (select 1 from ${archiveState} where sweep_at > ${run.now} and error is null)`,
    async step(state) {
      await saveState(run.db, state, Object.assign(state, await adoptStrays(run, state.sweepCursor)));
      return state.sweepCursor !== null;
    },
  };
  return [copy, sweep, ...KINDS.map((kind) => ({ isDue: kind.isUntidy(run.before), step: () => kind.tidy(run) }))];
}

/** Copies records to the bucket, and deletes from it what was erased or has expired. */
export const archive: Job = {
  name: 'archive',
  async run(scope) {
    const { db, bucket, disk, now } = scope;
    if (!bucket) return;
    const bytes = await scope.databaseBytes();
    const plan = disk ? 'disk' : mayBeFreePlan(bytes) ? 'freePlan' : 'paidPlan';
    // Retention takes many of that minute's 50 queries.
    if (plan === 'freePlan' && isSweepMinute(now)) return;
    const isCrowded = bytes > (await sizeLimit(scope));
    const due = await whichAreDue(db, tasksOf({ ...scope, bucket, before: startOfArchive(scope) }, isCrowded));
    const state = due.length > 0 && (await takeLease(db, now));
    if (!state) return;

    // A damaged object must not stop the copying, nor a full bucket an erasure.
    const failures: unknown[] = [];
    for (const { step } of due) {
      try {
        for (let left = STEPS[plan]; left > 0 && (await step(state)); left--);
      } catch (error) {
        failures.push(rootCause(error));
      }
    }
    const [failure] = failures;
    const error = failure
      ? String(failure instanceof Error ? failure.message : failure).slice(0, MAX_ERROR_LENGTH)
      : null;
    await saveState(db, state, { leasedUntil: 0, error });
    if (failure) throw failure;
  },
};
