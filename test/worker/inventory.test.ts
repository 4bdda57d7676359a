import { describe, expect, test } from 'vitest';
import { randomHex } from '../../schema/bytes.ts';
import { DAY_MS } from '../../schema/time.ts';
import { inventories } from '../../worker/store/tables.ts';
import { signedIn } from '../support/visitor.ts';
import { failureOf, health, times } from './client.ts';
import { clockedFleet, DATABASES } from './clocked.ts';

const agent = (name, version?) => ({ kind: 'agent', name, version });
const server = (name) => ({ kind: 'mcp_server', name });

const put = (device, inventory) => device.call('PUT', '/device/health', { ...health, inventory });
const report = (device, ...items) => put(device, { digest: randomHex(8), items });

describe.each(Object.keys(DATABASES))('%s', (database) => {
  test('sums up by item and team, tells what is new, and names the devices behind each figure', async () => {
    const fleet = await clockedFleet(database);
    const [red, blue, old, gone] = [
      await fleet.enrol('red', { hostname: 'red' }),
      await fleet.enrol('blue', { hostname: 'blue' }),
      await fleet.enrol('red', { hostname: 'old' }),
      await fleet.enrol('red', { hostname: 'gone' }),
    ];
    await report(red, agent('codex', '1.0.0'), server('github'));
    await report(gone, server('ci-only'), server('retired'));
    await old.call('PUT', '/device/health', health);
    await gone.call('DELETE', '/device');
    fleet.clock.now += 8 * DAY_MS;
    await report(red, agent('codex', '1.1.0'), server('github'));
    await report(blue, agent('codex'), server('github'), server('ci-only'));

    const { devices, items } = await fleet.get('/inventory');
    expect(devices).toEqual({ reporting: 2, not_reporting: 1 });
    expect(items.map((one) => [one.name, one.version, one.devices, one.new_devices, one.new, one.teams])).toEqual([
      ['github', undefined, 2, 1, false, ['blue', 'red']],
      ['codex', undefined, 1, 1, true, ['blue']],
      ['codex', '1.1.0', 1, 1, true, ['red']],
      ['ci-only', undefined, 1, 1, false, ['blue']],
    ]);
    expect(await fleet.get('/inventory?team=Red')).toMatchObject({
      devices: { reporting: 1, not_reporting: 1 },
      items: [{ version: '1.1.0' }, { name: 'github', devices: 1 }],
    });

    const hosts = async (query) =>
      (await fleet.everyPage(`/inventory/devices?limit=1&${query}`))
        .flat()
        .map(({ hostname }) => hostname)
        .sort();
    expect(await hosts('name=GitHub')).toEqual(['blue', 'red']);
    expect(await hosts('name=git')).toEqual([]);
    expect(await hosts('kind=agent&name=github')).toEqual([]);
    expect(await hosts('kind=agent&name=codex&version=1.1.0')).toEqual(['red']);
    expect(await hosts('version=unknown')).toEqual(['blue']);
    expect(await hosts('reporting=false')).toEqual(['old']);
    expect(await hosts('team=red')).toEqual(['old', 'red']);

    const visitor = await signedIn(fleet);
    const page = await visitor.get('/inventory');
    expect(page.text).toMatch(/2 devices reporting1 not reporting.*New this week.*codex 1\.1\.0.*Agents.*github/s);
    expect((await visitor.get(`/devices/${old.id}`)).text).toContain('InventoryNot reporting');
    expect((await visitor.get(`/devices/${red.id}`)).text).toMatch(/codex 1\.1\.0 New.*github/);
  });

  test('goes when its device is erased, or has been gone for too long', async () => {
    const fleet = await clockedFleet(database);
    const [erased, left, stays] = [await fleet.enrol(), await fleet.enrol(), await fleet.enrol()];
    for (const device of [erased, left, stays]) await report(device, server('github'));
    const holders = async () => (await fleet.db.select().from(inventories)).map(({ device }) => device).sort();
    await fleet.admin('POST', '/erasures', { device: erased.id });
    expect(await holders()).toEqual([left.id, stays.id].sort());
    await left.call('DELETE', '/device');
    await fleet.tick(1000 * DAY_MS);
    for (let minute = 0; minute < 60 && (await holders()).length > 1; minute++) await fleet.tick();
    expect(await holders()).toEqual([stays.id]);
  });
});

test('is asked for only when its digest is not the one held, and stays out of the health', async () => {
  const fleet = await clockedFleet();
  const device = await fleet.enrol();
  const answerTo = async (inventory) => (await put(device, inventory)).headers.get('holdgate-inventory');
  expect(await answerTo(undefined)).toBeNull();
  expect(await answerTo({ digest: 'a' })).toBe('wanted');
  expect(await answerTo({ digest: 'a', items: [server('github')] })).toBe('held');
  expect(await answerTo({ digest: 'a' })).toBe('held');
  expect(await answerTo({ digest: 'b' })).toBe('wanted');
  expect((await fleet.get('/inventory')).items).toMatchObject([{ name: 'github' }]);
  expect((await fleet.get(`/devices/${device.id}`)).health).toEqual(health);
});

test('takes no address, no markup and no more than its limit', async () => {
  const device = await (await clockedFleet()).enrol();
  const refused = [[server('https://mcp.example.com')], [server('<img>')], times(149, (n) => server(`s${n}`))];
  for (const items of refused) expect(failureOf(await report(device, ...items))).toBe('400 bad_request');
  const longest = times(148, (n) => agent(`${'語'.repeat(61)}${n}`, '9'.repeat(64)));
  expect((await report(device, ...longest)).status).toBe(204);
});
