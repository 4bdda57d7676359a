// The database and the bucket share no transaction, so these tests stop or race a run at every step between the two.
import { drizzle } from 'drizzle-orm/sqlite-proxy';
import { expect, test } from 'vitest';
import { IS_ARCHIVED } from '../../../worker/archive/making-room.ts';
import { archive } from '../../../worker/jobs/archive.ts';
import { erasure } from '../../../worker/jobs/retention.ts';
import { queryRunners } from '../../../worker/runtimes/sqlite.ts';
import { readSettings } from '../../../worker/services.ts';
import { archiveObjects, records } from '../../../worker/store/tables.ts';
import { MINUTE } from '../clocked.ts';
import { archivedFleet, DAY, exportAll, idsOf, notes } from './archived-fleet.ts';

/** Runs the archive job, and calls `intercept` before each query, batch and call to the bucket. */
function runIntercepted(fleet, intercept) {
  const guarded =
    (work) =>
    async (...args) => {
      await intercept();
      return work(...args);
    };
  const db = drizzle(...queryRunners(fleet.db.sqlite).map(guarded));
  const bucket = Object.fromEntries(Object.entries(fleet.bucket).map(([name, work]) => [name, guarded(work)]));
  const settings = readSettings(fleet.services.variables);
  // With this size, one run takes several steps.
  return archive.run({ db, bucket, settings, now: fleet.clock.now, databaseBytes: async () => 1e9 });
}

/** One run has to copy a day, delete an expired object, and for an erased device rewrite one and delete another. */
async function busyFleet() {
  const fleet = await archivedFleet({ HOLDGATE_RETENTION_DAYS: '4' });
  const [al, yan, zoe] = [await fleet.enrol(), await fleet.enrol(), await fleet.enrol()];
  const everyone = [al, yan, zoe];
  const sent = [];
  for (const [day, senders] of [everyone, everyone, [yan], everyone].entries()) {
    if (day > 0) await fleet.tick();
    for (const device of senders) {
      const batch = notes(2);
      await device.push(batch);
      if (day > 0) sent.push(...batch.map(({ id }) => ({ id, device: device.id })));
    }
    fleet.clock.now += day === 0 ? 1.5 * DAY : DAY;
  }
  await fleet.admin('POST', '/erasures', { device: yan.id });
  const keptOf = (...devices) => idsOf(sent.filter(({ device }) => idsOf(devices).includes(device)));
  return { fleet, al, zoe, keptOf };
}

async function expectToEndWith(fleet, ids, label) {
  await fleet.db.delete(records).where(IS_ARCHIVED);
  await fleet.settle(20 * MINUTE, 5);
  expect(idsOf(await fleet.archived()), label).toEqual(ids);
  const indexed = await fleet.db.select().from(archiveObjects).orderBy(archiveObjects.key);
  expect((await fleet.bucket.list('records/')).keys).toEqual(indexed.map(({ key }) => key));
  await fleet.db.delete(records);
  expect(idsOf(await exportAll(fleet)), label).toEqual(ids);
  expect(await fleet.get('/status')).toMatchObject({ storage: { erasing: 0 }, archive: { error: null } });
}

/** Tries each step in turn, until the run has no more. */
async function atEveryStep(attempt) {
  for (let step = 0; ; step++) {
    let taken = 0;
    await attempt(() => taken++ - step, `step ${step}`);
    if (taken <= step) return expect(step).toBeGreaterThan(20);
  }
}

test.each([
  ['is killed', (past) => past >= 0],
  ['fails once', (past) => past === 0],
])('a run that %s at any step loses and repeats nothing', { timeout: 120_000 }, (_, fails) =>
  atEveryStep(async (stepsPast, label) => {
    const { fleet, al, zoe, keptOf } = await busyFleet();
    await runIntercepted(fleet, () => {
      if (fails(stepsPast())) throw new Error('interrupted');
    }).catch(() => {});
    await expectToEndWith(fleet, keptOf(al, zoe), label);
  }),
);

test('an erasure at any step of a run is never reported finished early, nor undone', { timeout: 120_000 }, () =>
  atEveryStep(async (stepsPast, label) => {
    const { fleet, al, zoe, keptOf } = await busyFleet();
    let erased = false;
    let finished = false;
    async function check() {
      finished ||= erased && (await fleet.get('/status')).storage.erasing === 0;
      if (finished) expect(JSON.stringify(await fleet.archived()), label).not.toContain(zoe.id);
    }
    await runIntercepted(fleet, async () => {
      if (stepsPast() === 0) {
        finished = (await fleet.admin('POST', '/erasures', { device: zoe.id })).body.complete;
        erased = true;
        // The next minutes' jobs overlap the run.
        await fleet.settle(0, 2);
      }
      await erasure.run({ db: fleet.db });
      await check();
    });
    await check();
    await expectToEndWith(fleet, erased ? keptOf(al) : keptOf(al, zoe), label);
  }),
);

test('with a bucket, a busy minute stays well within the 50 queries of the free plan, and an idle one is brief', async () => {
  const { fleet } = await busyFleet();
  const [runQuery, runBatch] = queryRunners(fleet.db.sqlite);
  let queries = 0;
  const counted =
    (work, count) =>
    (first, ...rest) => {
      queries += count(first);
      return work(first, ...rest);
    };
  fleet.services.db = drizzle(
    counted(runQuery, () => 1),
    counted(runBatch, (all) => all.length),
  );
  const minutes = [];
  for (let minute = 0; minute < 6; minute++) {
    queries = 0;
    await fleet.tick();
    minutes.push(queries);
  }
  expect(Math.max(...minutes)).toBeLessThan(40);
  expect(minutes.at(-1)).toBeLessThan(15);
});
