import { sql } from 'drizzle-orm';
import { DAY_MS, MINUTE_MS } from '../../schema/time.ts';
import type { Scope } from '../auth.ts';
import { continueErasures } from '../store/erasure.ts';
import { raiseEvent } from '../store/events.ts';
import { deleteHistory, deleteOldRows, deleteRecords, oldestArrival, ROWS_PER_STEP } from '../store/retention.ts';
import { events } from '../store/tables.ts';
import type { Job } from './job.ts';

const TOTALS_KEPT_DAYS = 400;
const STEPS_PER_RUN = 3;
/** What a typical record takes with its indexes, to size a step by how far the database is over. */
const RECORD_BYTES = 1000;

const startOfRetention = ({ now, settings }: Scope): number => now - settings.retentionDays * DAY_MS;

async function trimByAge(scope: Scope): Promise<void> {
  const before = startOfRetention(scope);
  if (((await oldestArrival(scope.db)) ?? Infinity) >= before) return;
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    if ((await deleteRecords(scope.db, before)) < ROWS_PER_STEP) return;
  }
}

async function warnOfSize(scope: Scope): Promise<void> {
  const { db, now, settings } = scope;
  const type = 'storage.full';
  const text = `The database is at its limit of ${settings.maxBytes / 1e6} MB, so records are being deleted before the end of their ${settings.retentionDays}-day retention. Raise HOLDGATE_MAX_DATABASE_MB or lower HOLDGATE_RETENTION_DAYS.`;
  const firstToday = sql`not exists (select 1 from ${events} where type = ${type} and at > ${now - DAY_MS})`;
  await db.batch([raiseEvent(scope, { type, text }, firstToday)]);
}

async function trimBySize(scope: Scope): Promise<void> {
  const { db, settings, databaseBytes } = scope;
  for (let step = 0; step < STEPS_PER_RUN; step++) {
    const excess = (await databaseBytes()) - settings.maxBytes;
    if (excess <= 0) return;
    const rows = Math.min(ROWS_PER_STEP, Math.ceil(excess / RECORD_BYTES) + 100);
    const deleted = await deleteRecords(db, Number.MAX_SAFE_INTEGER, rows);
    if (step === 0) await warnOfSize(scope);
    if (deleted === 0) return void (await db.batch(deleteHistory(db)));
  }
}

export const retention: Job = {
  name: 'retention',
  async run(scope) {
    const { db, now, settings } = scope;
    await trimByAge(scope);
    await trimBySize(scope);
    // These read rows even when none is old, and D1 bills for that.
    if (Math.floor(now / MINUTE_MS) % 30 !== 0) return;
    const totals = now - Math.max(TOTALS_KEPT_DAYS, settings.retentionDays) * DAY_MS;
    await db.batch(deleteOldRows(db, { personal: startOfRetention(scope), totals }));
  },
};

export const erasure: Job = { name: 'erasure', run: ({ db }) => continueErasures(db) };
