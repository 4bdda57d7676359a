import { is } from 'drizzle-orm';
import { SQLiteTable } from 'drizzle-orm/sqlite-core';
import { describe, expect, test } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import * as tables from '../../worker/store/tables.ts';
import { RUNTIMES } from '../support/servers.ts';
import { failureOf, health, record, reject, times } from './client.ts';
import { clockedFleet, HOUR, liftablePolicy } from './clocked.ts';
import { useReceiver } from './receiver.ts';
import { scheduledServer } from './scheduled.ts';

const DAY = 24 * HOUR;
const recordCount = async ({ db }) => db.$count(tables.records);

async function pushMany(device, count, make = () => reject()) {
  for (let left = count; left > 0; left -= 500) await device.push(times(Math.min(left, 500), make));
}

test.each(RUNTIMES)('on %s without a bucket, the database is kept small and says so', async (runtime) => {
  const hook = await useReceiver();
  const variables = { HOLDGATE_MAX_DATABASE_MB: '2', HOLDGATE_WEBHOOK_URL: hook.url };
  const api = await scheduledServer(runtime, variables, { bucket: false });
  await api.init();
  // Every half hour the schedule also deletes old totals, so these records are today's.
  const ts = timestamp(Date.now());
  const [device, last] = [await api.enrol(), reject({ ts })];
  await pushMany(device, 2500, () => reject({ ts, evidence: 'x'.repeat(800) }));
  await device.push([last]);
  const bytes = async () => (await api.get('/status')).storage.bytes;
  expect(await bytes()).toBeGreaterThan(3e6);

  await api.runJobs();
  await expect.poll(() => hook.accepted, { timeout: 30_000 }).toMatchObject([{ body: { type: 'storage.full' } }]);
  expect(await bytes()).toBeLessThanOrEqual(2e6);
  expect(await bytes()).toBeGreaterThan(1e6);
  expect((await api.get('/records?limit=1')).items).toMatchObject([last]);
  expect((await api.get('/stats?since=2025-01-01')).totals.records).toBe(2501);
});

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test('old records go in bounded steps, by when they arrived, and their totals go later', async () => {
    const fleet = await clockedFleet(database, { HOLDGATE_RETENTION_DAYS: '30' });
    fleet.clock.now -= fleet.clock.now % HOUR;
    const [device, leaver] = [await fleet.enrol(), await fleet.enrol()];
    await pushMany(device, 6500, () => reject({ ts: timestamp(fleet.clock.now) }));
    await leaver.call('DELETE', '/device');
    await fleet.tick(29 * DAY);
    const late = reject({ ts: '2020-01-01T00:00:00.000Z' });
    await device.push([late]);
    expect(await recordCount(fleet)).toBe(6501);

    await fleet.tick(2 * DAY);
    expect(await recordCount(fleet)).toBe(501);
    await fleet.tick(HOUR);
    expect((await fleet.get('/records')).items).toMatchObject([late]);
    expect((await fleet.get('/devices')).items).toMatchObject([{ id: device.id }]);
    expect((await fleet.get('/stats?since=2021-01-01')).totals.records).toBe(6500);

    await fleet.tick(400 * DAY);
    expect((await fleet.get('/stats?since=2000-01-01')).totals.records).toBe(0);
    expect((await fleet.get('/audit')).items).toEqual([]);
    expect((await fleet.get('/devices')).items).toMatchObject([{ id: device.id }]);
  });

  test("erasing an owner leaves nothing of them in any table, and all of everyone else's", async () => {
    const fleet = await clockedFleet(database);
    await fleet.publish(await fleet.nextRelease({ stable: liftablePolicy }));
    const zoe = (owner) => fleet.enrol('red', { owner, user: 'zoe', hostname: 'zoes-mac' });
    const [laptop, desktop, other] = [await zoe('Zoe@example.com'), await zoe('zoe@example.com'), await fleet.enrol()];
    await fleet.admin('PUT', '/roster', { owners: ['zoe@example.com', 'al@example.com'] });
    await laptop.call('PUT', '/device/health', health);
    const asked = await laptop.call('POST', '/device/exceptions', { rule: 'r', reason: 'zoe needs it', seconds: 60 });
    expect((await fleet.admin('POST', `/exceptions/${asked.body.id}/grant`, { note: 'Fine, Zoe.' })).status).toBe(200);
    await pushMany(laptop, 5200, () => record('note', { text: 'by zoe' }));
    const serial = await fleet.start({ stages: [{ percent: 100 }] });
    await desktop.push([reject(), fleet.counts({ serial, variant: 'candidate', allowed: 5 })]);
    await other.push([reject()]);

    const erased = await fleet.admin('POST', '/erasures', { owner: ' ZOE@example.com' });
    expect(erased.body).toEqual({ devices: 2, complete: false });
    expect(failureOf(await laptop.poll())).toBe('401 unauthorized');
    await fleet.tick();
    for (const [name, table] of Object.entries(tables).filter(([, table]) => is(table, SQLiteTable))) {
      const traces = name === 'auditLog' ? 'zoe' : `zoe|${laptop.id.slice(-20)}|${desktop.id.slice(-20)}`;
      expect(JSON.stringify(await fleet.db.select().from(table)), name).not.toMatch(RegExp(traces, 'i'));
    }
    expect((await fleet.get('/records')).items).toMatchObject([{ device: other.id }]);
    expect((await fleet.get('/roster')).owners).toBe(1);

    expect((await fleet.admin('POST', '/erasures', { device: other.id })).body).toEqual({ devices: 1, complete: true });
    expect(failureOf(await fleet.admin('POST', '/erasures', { device: other.id }))).toBe('404 not_found');
    expect(failureOf(await fleet.admin('POST', '/erasures', { device: 'a', owner: 'b' }))).toBe('400 bad_request');
  });
});

test('a database that is too large without records loses old releases, and keeps the newest twenty', async () => {
  const fleet = await clockedFleet();
  for (let count = 0; count < 25; count++) await fleet.publish(await fleet.nextRelease());
  fleet.services.databaseBytes = async () => 9.5e9;
  await fleet.tick();
  await fleet.tick();
  expect((await fleet.get('/releases')).items.map(({ serial }) => serial)).toEqual(times(20, (index) => 25 - index));
  expect(await fleet.events('storage.full')).toHaveLength(1);
});

test('a device that named no owner is found and erased by its OS user, which lists show in that place', async () => {
  const fleet = await clockedFleet('sqlite');
  const { id } = await fleet.enrol(undefined, { owner: undefined, user: 'root' });
  await fleet.enrol(undefined, { owner: 'al@example.com', user: 'root' });
  expect((await fleet.get('/devices?owner=root')).items).toMatchObject([{ id }]);
  expect((await fleet.admin('POST', '/erasures', { owner: 'root' })).body.devices).toBe(1);
});
