// Export, retention and erasure of activity, and reading it without the server.
import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { sql } from 'drizzle-orm';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoredCall } from '../../schema/activity-search.ts';
import { DAY_MS } from '../../schema/time.ts';
import { ROWS_WITH_TAGS } from '../../worker/activity/thinning.ts';
import { ApiFailure } from '../../worker/errors.ts';
import { runJobs } from '../../worker/jobs/index.ts';
import { activityIndex, devices, erasures } from '../../worker/store/tables.ts';
import { batchOf, send, seqsOf, toolCall } from './activity-batches.ts';
import { activityFleet } from './activity-fleet.ts';
import { failureOf, times } from './client.ts';

const killed = async () => {
  throw new ApiFailure('internal', 'killed');
};

test('DuckDB answers the query in the docs from the folder', async () => {
  const fleet = await activityFleet();
  const ann = await fleet.enrol('web', { hostname: 'ann-mbp', owner: 'ann' });
  const tuesday = Date.parse('2026-03-03T09:30:00Z');
  // In the first file, every list is empty and the team and the repository are null.
  fleet.clock.now = tuesday;
  await send(await fleet.enrol(), batchOf(toolCall(tuesday, { repo: undefined, session: 'half \ud83d' })));
  await send(ann, batchOf(toolCall(tuesday, { read: ['.env'] }), toolCall(tuesday, { read: ['.env.example'] })));
  fleet.clock.now += 3 * DAY_MS;
  await send(
    ann,
    batchOf(toolCall(tuesday + 1000, { written: ['.env'] }), toolCall(fleet.clock.now, { read: ['.env'] })),
  );

  const [, query] = readFileSync('docs/history.md', 'utf8').match(/```sql\n(.*?)```/s);
  const duckdb = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const connection = await duckdb.connect();
  const read = async (text) =>
    (await connection.runAndReadAll(text.replace("'archive/", `'${fleet.folder}/`))).getRowObjectsJson();
  expect(await read(query)).toEqual([
    { hostname: 'ann-mbp', owner: 'ann', session: 's1', calls: '2', first_call: '2026-03-03 09:30:00' },
  ]);
  const all = await read(`from read_json('archive/activity/*/*/*.jsonl.gz')`);
  expect(all).toHaveLength(5);
  expect(Object.keys(all[0]).sort()).toEqual([...Object.keys(StoredCall.entries), 'date'].sort());
  connection.closeSync();
  duckdb.closeSync();
});

test('exports that go on from a cursor hold each call once, even that of a batch which was finished days later', async () => {
  const fleet = await activityFleet();
  const { bucket, services, clock } = fleet;
  const devices = await Promise.all(times(32, () => fleet.enrol()));
  const upload = async (device, batch = batchOf(toolCall(clock.now))) => {
    expect((await send(device, batch)).status).toBe(200);
    return batch.entries;
  };
  const delayed = batchOf(toolCall(clock.now));
  services.bucket = { ...bucket, put: (...object) => bucket.put(...object).then(killed) };
  await send(devices[0], delayed);
  services.bucket = bucket;
  const early = [];
  for (const device of [...devices, ...times(31, () => devices[0])]) early.push(...(await upload(device)));

  const meanwhile = [];
  const first = await fleet.exported({}, async () => meanwhile.push(...(await upload(devices[0]))));
  expect(seqsOf(first.calls)).toEqual(seqsOf(early));
  clock.now += 3 * DAY_MS;
  meanwhile.push(...(await upload(devices[0], delayed)), ...(await upload(devices[9])));
  const second = await fleet.exported({ cursor: first.cursor });
  expect(seqsOf(second.calls)).toEqual(seqsOf(meanwhile));
  expect((await fleet.exported({ cursor: second.cursor })).calls).toEqual([]);
  expect((await fleet.exported({ device: devices[9].id })).calls).toHaveLength(2);
  expect(failureOf(await fleet.admin('GET', '/activity/export?cursor=12'))).toBe('400 bad_request');
});

test('CSV has one heading, and no cell that a spreadsheet would run', async () => {
  const fleet = await activityFleet();
  await send(await fleet.enrol(), batchOf(toolCall(fleet.clock.now, { tool: '=1+1', read: ['a "b"'] })));
  const [heading, row, ...rest] = (await fleet.exported({ format: 'csv' })).text.split('\r\n');
  expect([heading, rest]).toEqual([Object.keys(StoredCall.entries).join(), ['']]);
  expect(row).toMatch(/,"'=1\+1",.*,"\[""a \\""b\\""""\]",/);
});

describe.each(['folder', 'r2'])('with %s', (stores) => {
  test('erasure and retention finish after a kill, and old calls are found without their tags', async () => {
    const fleet = await activityFleet(stores, { HOLDGATE_RETENTION_DAYS: '5', HOLDGATE_ARCHIVE_DAYS: '10' });
    const { db, bucket, services, clock } = fleet;
    const [ann, bob] = [await fleet.enrol('web', { owner: 'ann' }), await fleet.enrol('web', { owner: 'bob' })];
    const expiring = toolCall(clock.now);
    await send(bob, batchOf(expiring));
    clock.now += 9 * DAY_MS;
    // What counts is its arrival.
    const kept = toolCall(clock.now - 400 * DAY_MS);
    await send(bob, batchOf(kept));
    await send(ann, batchOf(toolCall(clock.now)));
    services.bucket = { ...bucket, put: (...object) => bucket.put(...object).then(killed) };
    await send(ann, batchOf(toolCall(clock.now)));
    services.bucket = bucket;

    expect((await fleet.admin('POST', '/erasures', { owner: 'ann' })).body).toEqual({ devices: 1, complete: false });
    for (const found of [await fleet.search(), (await fleet.exported()).calls]) {
      expect(seqsOf(found)).toEqual(seqsOf([expiring, kept]));
    }
    // An upload might still be under way.
    await fleet.tick();
    expect([await db.$count(erasures), await db.$count(activityIndex)]).toEqual([1, 3]);

    await fleet.letUploadsEnd();
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    for (const remove of [killed, (keys) => bucket.delete(keys).then(killed)]) {
      services.bucket = { ...bucket, delete: remove };
      expect(await runJobs(services)).toEqual(['archive']);
      expect(await db.$count(erasures)).toBe(1);
    }
    services.bucket = bucket;
    await fleet.tick();
    await fleet.tick();
    expect(seqsOf(await fleet.inBucket())).toEqual(seqsOf([expiring, kept]));
    expect([await db.$count(erasures), await db.$count(activityIndex)]).toEqual([0, 2]);

    await fleet.tick(2 * DAY_MS);
    await fleet.tick();
    expect([seqsOf(await fleet.inBucket()), await db.$count(activityIndex)]).toEqual([[kept.seq], 1]);

    const [wanted, other] = [toolCall(clock.now, { read: ['a'] }), toolCall(clock.now, { read: ['b'] })];
    for (const call of [wanted, other]) await send(bob, batchOf(call));
    const search = () => fleet.costOf(() => fleet.search({ path: 'a', since: wanted.ts }));
    expect(await search()).toMatchObject({ result: [{ seq: wanted.seq }], opened: 1 });
    await db.run(sql`insert into ${activityIndex}
      select max(id) + ${ROWS_WITH_TAGS}, '', day, '', day, day, 0, 0, 1, 0, 0, '{}' from ${activityIndex}`);
    await fleet.tick();
    expect(await search()).toMatchObject({ result: [{ seq: wanted.seq }], opened: 2 });
  });
});

test('an upload that is under way when its device is erased leaves nothing', async () => {
  const fleet = await activityFleet();
  const { bucket, services } = fleet;
  const device = await fleet.enrol();
  const erase = () => fleet.admin('POST', '/erasures', { device: device.id });
  services.bucket = { ...bucket, put: (...object) => erase().then(() => bucket.put(...object)) };
  expect(failureOf(await send(device, batchOf(toolCall(fleet.clock.now))))).toBe('401 unauthorized');
  expect(await fleet.keys()).toEqual([]);
});

test('the owner of a device that joined after the backup can be erased from a restored fleet', async () => {
  const fleet = await activityFleet();
  const device = await fleet.enrol();
  await fleet.db.update(devices).set({ owner: 'Zoe@example.com' });
  await send(device, batchOf(toolCall(fleet.clock.now)));
  for (const table of [activityIndex, devices]) await fleet.db.delete(table);

  for (const ms of [DAY_MS, 60_000, 60_000]) await fleet.tick(ms);
  expect((await fleet.admin('POST', '/erasures', { owner: 'zoe@example.com' })).body).toMatchObject({ devices: 1 });
  await fleet.letUploadsEnd();
  await fleet.tick();
  expect(await fleet.keys()).toEqual([]);
});

test('a restored database finds the batches that came after its backup, but not those of a device erased since', async () => {
  const fleet = await activityFleet();
  const [ann, bob] = [await fleet.enrol('web'), await fleet.enrol()];
  const calls = times(9, () => toolCall(fleet.clock.now, { read: ['.env'] }));
  await send(ann, batchOf(calls[0]));
  await fleet.tick();
  const backup = await fleet.db.select().from(activityIndex);
  for (const call of calls.slice(1)) await send(ann, batchOf(call));
  await send(bob, batchOf(toolCall(fleet.clock.now, { read: ['.env'] })));
  await fleet.db.delete(activityIndex);
  await fleet.db.insert(activityIndex).values(backup);
  await fleet.admin('POST', '/erasures', { device: bob.id });

  for (const ms of [DAY_MS, 60_000, 60_000, 60_000]) await fleet.tick(ms);
  expect(seqsOf(await fleet.search({ path: '.env', team: 'web' }))).toEqual(seqsOf(calls));
  expect(seqsOf(await fleet.inBucket())).toEqual(seqsOf(calls));
  expect(await fleet.totals()).toMatchObject([{ batches: 9, calls: 9, unfinished: 0 }]);
});
