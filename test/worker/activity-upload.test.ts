import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { MAX_ACTIVITY_ENTRIES } from '../../schema/activity.ts';
import { timestamp } from '../../schema/common.ts';
import { DAY_MS } from '../../schema/time.ts';
import { DAILY_SHARE } from '../../worker/activity/receive.ts';
import { ApiFailure } from '../../worker/errors.ts';
import { runJobs } from '../../worker/jobs/index.ts';
import { activityIndex } from '../../worker/store/tables.ts';
import { RUNTIMES } from '../support/servers.ts';
import { batchOf, send, seqsOf, toolCall } from './activity-batches.ts';
import { activityFleet } from './activity-fleet.ts';
import { failureOf, freshServer, times } from './client.ts';

test.each(RUNTIMES)('%s stores a batch once, however many copies come at once, and no bad one', async (runtime) => {
  const server = await freshServer(runtime);
  await server.init();
  const device = await server.enrol('web');
  const batches = times(3, () => batchOf(toolCall(Date.now(), { read: ['src/a.ts'] }), toolCall(Date.now())));
  const answers = await Promise.all([...batches, ...batches, ...batches].map((batch) => send(device, batch)));
  expect(answers.map(({ status }) => status)).toEqual(times(9, () => 200));
  expect(answers.filter(({ body }) => !body.duplicate)).toHaveLength(3);
  const call = toolCall(Date.now());
  const bad = [[], times(MAX_ACTIVITY_ENTRIES + 1, () => call), [call, { ...call, read: ['x'.repeat(301)] }]];
  for (const entries of bad) expect(failureOf(await send(device, batchOf(...entries)))).toBe('400 bad_request');
  // No runtime may expand a body, which would get it past the limit on size.
  const packed = new Blob([gzipSync(JSON.stringify(batchOf(call)).padEnd(20_000_000))]).stream();
  const answer = await server.call(device.token, 'POST', '/device/activity', packed, { 'content-encoding': 'gzip' });
  expect(failureOf(answer)).toBe('400 bad_request');
  expect((await server.get('/activity')).items).toHaveLength(6);
  expect((await server.get('/activity?path=src')).items).toMatchObject(times(3, () => ({ device: device.id })));
  expect((await server.get('/activity/totals')).items).toMatchObject([{ batches: 3, calls: 6, unfinished: 0 }]);
});

describe.each(['folder', 'r2'])('with %s', (stores) => {
  test('a failure before or after any step loses and repeats nothing, though the retry comes after midnight', async () => {
    const fleet = await activityFleet(stores);
    const { db, bucket, services, clock } = fleet;
    const device = await fleet.enrol();
    const sent = [];
    for (const failing of [1, 2, 3, 4, 5, 6]) {
      let point = 0;
      const step =
        (work) =>
        async (...given) => {
          if (++point === failing) throw new ApiFailure('internal', 'killed');
          const result = await work(...given);
          if (++point === failing) throw new ApiFailure('internal', 'killed');
          return result;
        };
      services.db = Object.assign(Object.create(db), { batch: step(db.batch.bind(db)) });
      services.bucket = { ...bucket, put: step(bucket.put) };
      const batch = batchOf(toolCall(clock.now), toolCall(clock.now + 400 * DAY_MS));
      expect((await send(device, batch)).status).toBe(500);
      clock.now += DAY_MS;
      expect((await send(device, batch)).body).toEqual({ id: batch.id, duplicate: failing === 6 });
      expect((await send(device, batch)).body.duplicate).toBe(true);
      sent.push(...batch.entries.map(({ seq }) => seq));
    }
    expect(seqsOf(await fleet.inBucket())).toEqual(sent);
    expect(seqsOf(await fleet.search())).toEqual(sent);
    expect(seqsOf((await fleet.exported()).calls)).toEqual(sent);
    const totals = await fleet.totals();
    expect(totals.reduce((sum, { calls }) => sum + calls, 0)).toBe(12);
    expect(totals.filter(({ unfinished }) => unfinished > 0)).toEqual([]);
  });
});

test('a device cannot write as another, or change what it has sent', async () => {
  const fleet = await activityFleet();
  const [ann, bob] = [await fleet.enrol('web', { owner: 'ann' }), await fleet.enrol('sre', { owner: 'bob' })];
  const batch = batchOf(toolCall(fleet.clock.now, { read: ['a'] }));
  await send(ann, batch);
  const forged = toolCall(fleet.clock.now, { read: ['b'], device: ann.id, team: 'web', owner: 'ann', extra: 1 });
  expect((await send(bob, { ...batch, entries: [forged] })).body.duplicate).toBe(false);
  expect((await send(ann, { ...batch, entries: [forged] })).body.duplicate).toBe(true);
  expect(failureOf(await send(bob, { ...batch, id: '../x' }))).toBe('400 bad_request');
  const calls = await fleet.inBucket();
  expect(calls.map(({ device, team, owner, read, extra }) => [device, team, owner, read, extra]).sort()).toEqual(
    [
      [ann.id, 'web', 'ann', ['a'], undefined],
      [bob.id, 'sre', 'bob', ['b'], undefined],
    ].sort(),
  );
});

test('a wrong clock chooses neither the folder nor a time in the future', async () => {
  const fleet = await activityFleet();
  const [device, { now }] = [await fleet.enrol(), fleet.clock];
  await send(device, batchOf(toolCall(-DAY_MS), toolCall(now + 900 * DAY_MS)));
  expect(await fleet.keys()).toEqual([expect.stringContaining(`activity/date=2026-03-10/device=${device.id}/`)]);
  expect(await fleet.search({ since: '2026-03-10', until: '2026-03-11' })).toMatchObject([
    { ts: timestamp(now), device_ts: timestamp(now + 900 * DAY_MS) },
  ]);
  expect(await fleet.search({ until: '1970-01-01' })).toMatchObject([{ ts: timestamp(-DAY_MS) }]);
});

test.each([
  { listed: DAILY_SHARE.batches },
  { bytes: DAILY_SHARE.bytes },
  { batches: JSON.stringify({ b0: [1, '', 0, 0, 0, 'x'.repeat(DAILY_SHARE.indexBytes)] }) },
])('a device that has had its share of a day waits for the next (%#)', async (spent) => {
  const fleet = await activityFleet();
  const [device, other] = [await fleet.enrol(), await fleet.enrol()];
  const [first, second] = times(2, () => batchOf(toolCall(fleet.clock.now)));
  await send(device, first);
  await fleet.db.update(activityIndex).set(spent);
  const refusal = await send(device, second);
  expect([failureOf(refusal), refusal.headers.get('retry-after')]).toEqual(['429 too_many', '43200']);
  expect(await fleet.keys()).toHaveLength(1);
  expect((await send(other, second)).status).toBe(200);
  fleet.clock.now += DAY_MS;
  expect((await send(device, second)).body.duplicate).toBe(false);
});

test('a server without a bucket says so, and keeps nothing', async () => {
  const fleet = await activityFleet();
  fleet.services.bucket = undefined;
  expect(failureOf(await send(await fleet.enrol(), batchOf(toolCall(0))))).toBe('501 no_bucket');
  for (const path of ['/activity', '/activity/export'])
    expect(failureOf(await fleet.admin('GET', path))).toBe('501 no_bucket');
  expect(await fleet.totals()).toEqual([]);
});

test("activity waits while the bucket is another fleet's", async () => {
  vi.spyOn(console, 'error').mockImplementationOnce(() => {});
  const fleet = await activityFleet();
  const [device, batch] = [await fleet.enrol(), batchOf(toolCall(0))];
  await fleet.bucket.put('fleet.txt', new TextEncoder().encode('0'.repeat(32)));
  // Noon is retention's minute.
  fleet.clock.now += 60_000;
  expect(await runJobs(fleet.services)).toEqual(['archive']);
  expect([failureOf(await send(device, batch)), await fleet.keys()]).toEqual(['501 no_bucket', []]);

  await fleet.bucket.delete(['fleet.txt']);
  await fleet.tick();
  expect((await send(device, batch)).status).toBe(200);
});
