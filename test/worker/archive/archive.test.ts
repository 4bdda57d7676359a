import { rmSync, writeFileSync } from 'node:fs';
import { lte } from 'drizzle-orm';
import { expect, test, vi } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { runJobs } from '../../../worker/jobs/index.ts';
import { readSettings } from '../../../worker/services.ts';
import { archiveObjects, records } from '../../../worker/store/tables.ts';
import { signedIn } from '../../support/visitor.ts';
import { record, reject, times } from '../client.ts';
import { HOUR, MINUTE } from '../clocked.ts';
import { archivedFleet, DAY, exportAll, idsOf, notes, silenceErrors } from './archived-fleet.ts';

const overviewOf = async (fleet) => (await (await signedIn(fleet, fleet.adminToken, fleet.transport)).get('/')).html;

test('an export is the same after records have left, with every filter', async () => {
  const fleet = await archivedFleet();
  const [al, bo] = [await fleet.enrol('red', { owner: 'al@example.com' }), await fleet.enrol('blue')];
  await fleet.admin('PUT', `/devices/${bo.id}/team`, { teams: ['blue', 'green'] });
  for (const day of ['01', '02', '03']) {
    const ts = `2025-03-${day}T10:00:00.000Z`;
    await al.push([
      reject({ ts, session: 'session-one', evidence: 'Große ÉCOLE\nfile' }),
      reject({ ts, rule: undefined, op: 'secrets', layer: 'repo' }),
      record('future', { ts, device: 'forged', text: { nested: 'école' } }),
    ]);
    await bo.push([reject({ ts, suppressed: true, lifted: { by: 'undo', id: al.id } }), ...notes(2, { ts })]);
    await fleet.settle(DAY, 1);
  }
  await al.push([reject()]);
  const queries = [
    ...['', 'limit=4', 'kind=note', `device=${bo.id}`, 'team=green', 'rule=frozen-migrations', 'op=secrets'],
    ...['layer=repo', 'layer=fleet', 'session=session-one', 'suppressed=true', 'suppressed=false', 'saved=true'],
    ...['since=2025-03-02T00:00:00Z&until=2025-03-03T10:00:00Z', 'q=école', 'q="grosse école file"', 'q=al@example'],
    'q=session-',
  ];
  const exportEach = () => Promise.all(queries.map((query) => exportAll(fleet, query)));
  const before = await exportEach();
  expect([before[0].length, queries.filter((_, index) => before[index].length === 0)]).toEqual([19, []]);

  // The database first starts in the middle of an object, and then after the last.
  for (const seq of [8, 18]) {
    await fleet.db.delete(records).where(lte(records.seq, seq));
    expect(await exportEach()).toEqual(before);
  }
});

test('records leave a database that is getting full only once archived, and none is lost or counted as lost', async () => {
  const fleet = await archivedFleet({ HOLDGATE_MAX_DATABASE_MB: '1' });
  const device = await fleet.enrol();
  const sent = notes(2400);
  for (const at of [0, 450]) await device.push(sent.slice(at, at + 450));
  await fleet.settle(DAY);
  expect(await fleet.inDatabase()).toHaveLength(900);
  await fleet.settle(DAY);
  expect(await fleet.inDatabase()).toHaveLength(800);

  for (const at of [900, 1400, 1900]) await device.push(sent.slice(at, at + 500));
  await fleet.settle();
  expect((await fleet.inDatabase()).length).toBeLessThanOrEqual(1000);
  expect(idsOf(await exportAll(fleet))).toEqual(idsOf(sent));
  expect((await fleet.get('/status')).storage.deleted_early).toBe(0);
  expect(await fleet.events('storage.full')).toEqual([]);
});

test('a failing bucket needs attention, and loses nothing until the database is full', async () => {
  silenceErrors();
  const variables = { HOLDGATE_RETENTION_DAYS: '1', HOLDGATE_ARCHIVE_DAYS: '30', HOLDGATE_MAX_DATABASE_MB: '1' };
  const fleet = await archivedFleet(variables);
  await fleet.publish(await fleet.nextRelease());
  const device = await fleet.enrol();
  const sent = notes(900);
  for (const at of [0, 450]) await device.push(sent.slice(at, at + 450));
  writeFileSync(fleet.folder, 'a file where the folder should be');
  async function failAfter(ms) {
    fleet.clock.now += ms;
    expect(await runJobs(fleet.services)).toEqual(['archive']);
  }
  for (const ms of [3 * DAY, MINUTE, MINUTE]) await failAfter(ms);
  expect(await fleet.inDatabase()).toHaveLength(900);
  expect((await fleet.get('/status')).archive).toMatchObject({
    oldest_at: null,
    error: expect.stringMatching(/ENOTDIR/),
  });
  expect(await overviewOf(fleet)).toContain('The archive is failing: ENOTDIR');

  rmSync(fleet.folder);
  await fleet.settle();
  expect([await fleet.inDatabase(), idsOf(await exportAll(fleet))]).toEqual([[], idsOf(sent)]);
  expect(await overviewOf(fleet)).toMatch(/^(?!.*is failing).*The archive, which.*goes back to/s);

  fleet.services.bucket = { ...fleet.bucket, put: () => Promise.reject(new Error('no')) };
  for (let batch = 0; batch < 3; batch++) await device.push(notes(400));
  for (const ms of [MINUTE, MINUTE]) await failAfter(ms);
  expect((await fleet.get('/status')).storage.deleted_early).toBeGreaterThan(0);
});

test('retention deletes from the archive too, also within an object', async () => {
  const fleet = await archivedFleet({ HOLDGATE_RETENTION_DAYS: '3' });
  const device = await fleet.enrol();
  const [morning, evening] = [notes(2), notes(2)];
  await device.push(morning);
  fleet.clock.now += 8 * HOUR;
  await device.push(evening);
  const arrival = timestamp(fleet.clock.now);
  await fleet.settle(DAY);
  expect(await fleet.archived()).toHaveLength(4);

  await fleet.settle(2 * DAY - 8 * HOUR);
  expect(idsOf(await exportAll(fleet))).toEqual(idsOf(evening));
  await fleet.settle(HOUR);
  expect(idsOf(await fleet.archived())).toEqual(idsOf(evening));
  expect((await fleet.get('/status')).archive).toEqual({ retention_days: 3, oldest_at: arrival, error: null });
  await fleet.settle(7 * HOUR, 1);
  expect([await fleet.archived(), await fleet.db.$count(archiveObjects)]).toEqual([[], 0]);
});

test('while a longer archive holds the records of a device that left, its owner can still be erased', async () => {
  const fleet = await archivedFleet({ HOLDGATE_RETENTION_DAYS: '2', HOLDGATE_ARCHIVE_DAYS: '30' });
  const zoe = await fleet.enrol('red', { owner: 'zoe@example.com' });
  await zoe.push(notes(3));
  await fleet.admin('DELETE', `/devices/${zoe.id}`);
  await fleet.settle(10 * DAY, 31);
  expect((await fleet.get(`/devices/${zoe.id}`)).state).toBe('revoked');
  expect([await fleet.inDatabase(), (await exportAll(fleet)).length]).toEqual([[], 3]);
  expect((await fleet.admin('POST', '/erasures', { owner: 'zoe@example.com' })).body.complete).toBe(false);
  await fleet.settle();
  expect(await fleet.archived()).toEqual([]);
  expect(() => readSettings({ HOLDGATE_ARCHIVE_DAYS: '89' })).toThrow('no fewer days');
});

test('an erasure visits only the objects that hold the device, and is unfinished until it has', async () => {
  const fleet = await archivedFleet();
  const [zoe, al, idle] = [await fleet.enrol(), await fleet.enrol(), await fleet.enrol()];
  for (const senders of [[zoe, al], [al], [zoe], [al]]) {
    for (const sender of senders) await sender.push(notes(2));
    await fleet.settle(DAY, 1);
  }
  const { keys } = await fleet.bucket.list('records/');
  await fleet.db.delete(records);
  expect((await fleet.admin('POST', '/erasures', { device: idle.id })).body.complete).toBe(true);
  expect((await fleet.admin('POST', '/erasures', { device: zoe.id })).body.complete).toBe(false);
  expect((await exportAll(fleet)).map(({ device }) => device)).toEqual(times(6, () => al.id));

  const get = vi.fn(fleet.bucket.get);
  fleet.services.bucket = undefined;
  await fleet.settle();
  expect(await fleet.get('/status')).toMatchObject({ storage: { erasing: 1 }, archive: { error: expect.any(String) } });
  fleet.services.bucket = { ...fleet.bucket, get };
  await fleet.settle();
  expect(new Set(get.mock.calls.flat())).toEqual(new Set(['fleet.txt', keys[0], keys[2]]));
  expect((await fleet.bucket.list('records/')).keys).toEqual(keys.toSpliced(2, 1));
  expect((await fleet.archived()).map(({ device }) => device)).toEqual(times(6, () => al.id));
  expect((await fleet.get('/status')).storage.erasing).toBe(0);
});
