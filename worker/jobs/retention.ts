import { and, lt, or } from 'drizzle-orm';
import { DAY_MS, MINUTE_MS } from '../../schema/time.ts';
import { IS_ARCHIVED } from '../archive/making-room.ts';
import { startOfArchive } from '../archive/state.ts';
import type { Scope } from '../auth.ts';
import { continueErasures } from '../store/erasure.ts';
import { expireFindings } from '../store/findings.ts';
import { deleteExpiredHandOffs } from '../store/hand-offs.ts';
import { deleteExpiredSignIns } from '../store/person-sign-ins.ts';
import { deleteFirstRecords, deleteOldRows, oldestArrival, ROWS_PER_STEP } from '../store/retention.ts';
import { records } from '../store/tables.ts';
import type { Job } from './job.ts';

const TOTALS_KEPT_DAYS = 400;
const STEPS_PER_RUN = 3;

const startOfRetention = ({ now, settings }: Scope): number => now - settings.retentionDays * DAY_MS;

export const isSweepMinute = (now: number): boolean => Math.floor(now / MINUTE_MS) % 30 === 0;

async function trimByAge(scope: Scope): Promise<void> {
  const before = startOfRetention(scope);
  if (((await oldestArrival(scope.db)) ?? Infinity) >= before) return;
  // A record that the archive is to keep for longer waits until it is there.
  const mayGo = scope.bucket && or(IS_ARCHIVED, lt(records.receivedAt, startOfArchive(scope)));
  const isOver = and(lt(records.receivedAt, before), mayGo);
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    if ((await deleteFirstRecords(scope.db, ROWS_PER_STEP, isOver)) < ROWS_PER_STEP) return;
  }
}

export const retention: Job = {
  name: 'retention',
  async run(scope) {
    const { db, now, settings } = scope;
    await trimByAge(scope);
    // These read rows even when none is old, and D1 bills for that.
    if (!isSweepMinute(now)) return;
    const totals = now - Math.max(TOTALS_KEPT_DAYS, settings.retentionDays) * DAY_MS;
    await db.batch([
      ...deleteOldRows(db, { personal: startOfRetention(scope), archived: startOfArchive(scope), totals }),
      deleteExpiredSignIns(db, now - DAY_MS, ROWS_PER_STEP),
      deleteExpiredHandOffs(db, now, ROWS_PER_STEP),
    ]);
    await expireFindings(db, startOfRetention(scope), ROWS_PER_STEP);
  },
};

export const erasure: Job = { name: 'erasure', run: continueErasures };
