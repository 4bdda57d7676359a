import { type SQL, sql } from 'drizzle-orm';
import { isSweepDue, sweepActivity } from '../activity/strays.ts';
import { copyRecords, isCopyDue } from '../archive/copy-records.ts';
import type { ArchiveRun } from '../archive/kind.ts';
import { KINDS } from '../archive/kinds.ts';
import { claimBucket } from '../archive/owner.ts';
import { type ArchiveState, saveState, startOfArchive, takeLease } from '../archive/state.ts';
import { sweep } from '../archive/sweep.ts';
import { rootCause } from '../errors.ts';
import type { Database } from '../store/database.ts';
import { mayBeFreePlan, sizeLimit } from '../store/size-limit.ts';
import { archiveState, fleet } from '../store/tables.ts';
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
  const compare: Task = {
    // After a failure, this also finds out whether the bucket works again.
    isDue: sql`not exists (select 1 from ${archiveState} where sweep_at > ${run.now} and error is null)`,
    step: (state) => sweep(run, state),
  };
  const compareActivity: Task = {
    isDue: isSweepDue(run.now),
    async step(state) {
      const place = await sweepActivity(run, state);
      await saveState(run.db, state, place);
      Object.assign(state, place);
      return (await whichAreDue(run.db, [compareActivity])).length > 0;
    },
  };
  return [
    copy,
    compare,
    compareActivity,
    ...KINDS.map((kind) => ({ isDue: kind.isUntidy(run.before), step: () => kind.tidy(run) })),
  ];
}

/** Gives the first failure. A damaged object must not stop the copying, nor a full bucket an erasure. */
async function work(tasks: Task[], state: ArchiveState, steps: number): Promise<unknown> {
  let failure: unknown;
  for (const { step } of tasks) {
    try {
      for (let left = steps; left > 0 && (await step(state)); left--);
    } catch (error) {
      failure ??= rootCause(error);
    }
  }
  return failure;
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
    const owner = due.length > 0 && (await db.select({ id: fleet.id }).from(fleet).get());
    const state = owner && (await takeLease(db, now));
    if (!state) return;

    const failure = await claimBucket(bucket, owner.id).then(() => work(due, state, STEPS[plan]), rootCause);
    const error = failure
      ? String(failure instanceof Error ? failure.message : failure).slice(0, MAX_ERROR_LENGTH)
      : null;
    await saveState(db, state, { leasedUntil: 0, error });
    if (failure) throw failure;
  },
};
