// The real app and jobs in this process, on a real database, with a clock that the test moves.
import { DatabaseSync } from 'node:sqlite';
import { drizzle } from 'drizzle-orm/d1';
import { expect, onTestFinished } from 'vitest';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { sign } from '../../schema/signing.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { app } from '../../worker/app.ts';
import { runJobs } from '../../worker/jobs/index.ts';
import { rolloutJob } from '../../worker/jobs/rollouts.ts';
import { toDatabase } from '../../worker/runtimes/sqlite.ts';
import { events } from '../../worker/store/tables.ts';
import { policy } from '../schema/release-fixture.ts';
import { startMiniflare } from '../support/servers.ts';
import { clientFor, keys, record, scratchDir } from './client.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export const DATABASES = {
  async sqlite() {
    const sqlite = new DatabaseSync(':memory:');
    for (const { sql } of readMigrations()) sqlite.exec(sql);
    return Object.assign(toDatabase(sqlite), { sqlite });
  },
  async d1() {
    const { d1, stop } = await startMiniflare(scratchDir());
    onTestFinished(stop);
    return drizzle(d1);
  },
};

export async function clockedFleet(database = 'sqlite', settings = {}) {
  const db = await DATABASES[database]();
  const clock = { now: Date.now() };
  const variables = { HOLDGATE_ADMIN_TOKEN: 'secret', ...settings };
  const services = { db, variables, clock: () => clock.now, databaseBytes: async () => 0 };
  const transport = async (url, init) => app.request(url, init, services);
  const api = clientFor({ url: 'http://127.0.0.1', adminToken: 'secret' }, transport);
  await api.init();

  async function rollOut(rollout, fields = { candidate: { ...policy, contact: 'new' } }) {
    const envelope = await sign('release', await api.nextRelease(fields), keys);
    return api.admin('POST', '/releases', { ...envelope, rollout });
  }

  return {
    ...{ ...api, db, clock, services, transport, rollOut },
    /** Lets time pass, and then runs every job once. */
    async tick(ms = MINUTE) {
      clock.now += ms;
      expect(await runJobs(services)).toEqual([]);
    },
    /** Lets time pass, and then runs the scheduled job once. */
    async after(ms) {
      clock.now += ms;
      await rolloutJob.run({ db, now: clock.now });
    },
    async start(rollout, fields?) {
      const { status, body } = await rollOut(rollout, fields);
      expect(status, body.error?.message).toBe(201);
      return body.serial;
    },
    counts: (fields) => record('counts', { ts: timestamp(clock.now), allowed: 0, refused: 0, errors: 0, ...fields }),
    events: async (type) => (await db.select().from(events)).filter((event) => event.type === type),
    actions: async (action) => (await api.get(`/audit?action=${action}`)).items,
  };
}

/** An unsigned draft that asks the fleet for a backtest. */
export async function draftFor(fleet, fields = {}) {
  const now = ++fleet.clock.now;
  const times = { since: timestamp(0), expires_at: timestamp(now + HOUR) };
  return {
    format: 1,
    fleet: (await fleet.get('/fleet')).id,
    id: timePrefixedId(now),
    level: 1,
    ...times,
    policy,
    ...fields,
  };
}

export const percents = (...all) => all.map((percent) => ({ percent }));

/** An approver can lift its one rule, `r`. */
export const liftablePolicy = {
  ...policy,
  rules: [
    { id: 'r', action: 'deny', reason: 'No.', match: { tool: ['x'] }, exceptions: { max: '1h', by: 'approver' } },
  ],
};
