// An admin's day, through the built commands, a real relay and a real server.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Store } from '../../relay/store/store.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { jsonLines } from '../support/machine.ts';

test("a device's health and records reach the admin, who can move, export and erase it", async () => {
  const [fleet, device] = [await useFleet(), useMachine()];
  const fleetCommand = (...args) => fleet.admin.must(['fleet', ...args]);
  await fleet.publish(canaryPolicy());
  await device.must(['join', await fleet.invite(), '--install', '--owner', 'Zoe@example.com']);
  const [{ id, problems, standing }] = JSON.parse(await fleetCommand('devices', '--json'));
  expect({ problems, standing }).toEqual({ problems: [], standing: 'waiting' });

  await device.must(['relay', 'start']);
  await device.shell('touch =needle');
  for (let call = 0; call < 39; call++) await device.shell('ls');
  await device.must(['relay', 'stop']);
  const store = new Store(join(device.holdgateHome, 'relay.db'), 5000);
  store.noteFailure('journal', 'a message that stays on the device');
  store.close();
  await device.must(['sync']);
  expect((await fleet.get(`/devices/${id}`)).health.op_failures).toEqual([
    { op: 'journal', count: 1, last_at: expect.any(String) },
  ]);
  expect(await fleetCommand('device', id)).toMatch(
    /claude-code: wired, last fired .*\nOutbox +0 waiting, 0 lost\nLatency +median [\d.]+ ms, p95 [\d.]+ ms, over 40 calls/s,
  );
  expect(await fleetCommand('rules')).toMatch(/no-touch +1 +0 +0 +0 +0 +\d{4}-.*\nfrozen +0 .* never/);
  expect(await fleetCommand('records', '--search', 'NEEDLE', '--since', '1h')).toMatch(
    /reject +no-touch +touch =needle/,
  );
  const roster = fleet.admin.write('people.csv', 'Name,Email\r\nZoe,zoe@example.com\r\nAl,al@example.com\r\n');
  expect(await fleetCommand('roster', roster)).toBe('Without an active device: 1 of 2 owners.\nal@example.com\n');

  const exported = () => fleetCommand('export', '--kind', 'reject', '--cursor-file', 'export.cursor');
  expect(jsonLines(await exported())).toMatchObject([{ rule: 'no-touch', team: null }]);
  await fleetCommand('move', id, 'infra');
  device.env.HOLDGATE_NO_RELAY = '1';
  await device.shell('touch b');
  await device.must(['sync']);
  expect(jsonLines(await exported())).toMatchObject([{ evidence: 'touch b', team: 'infra' }]);

  expect((await fleet.admin.holdgate(['fleet', 'erase', '--owner', 'zoe@example.com'])).stderr).toContain(
    '`holdgate fleet devices --owner zoe@example.com`, then add --yes',
  );
  expect(await fleetCommand('erase', '--owner', 'zoe@example.com', '--yes')).toContain('Erased 1 device');
  expect(await fleet.records('')).toEqual([]);
  expect(await fleetCommand('audit', '--limit', '2')).toMatch(/device\.move.*\n.*data\.erase/);
});

test('a viewer reads and changes nothing, and revoked tokens and invites stop working', async () => {
  const [fleet, viewer] = [await useFleet(), useMachine()];
  const fleetCommand = (...args) => fleet.admin.must(['fleet', ...args]);
  expect(await fleet.admin.must(['init'])).toMatch(/Next:\n +holdgate policy publish holdgate.yaml/);
  const { id, token } = JSON.parse(await fleetCommand('token', 'create', 'Audit', '--json'));
  await viewer.must(['fleet', 'login', fleet.url], { env: { HOLDGATE_ADMIN_TOKEN: token } });
  expect(await viewer.must(['fleet', 'devices'])).toContain('No device has joined');
  expect((await viewer.holdgate(['fleet', 'revoke', 'x'])).stderr).toContain('needs the role admin');
  await fleetCommand('token', 'revoke', id);
  expect(await fleetCommand('token')).toMatch(/Audit +viewer +revoked/);
  expect((await viewer.holdgate(['fleet', 'devices'])).stderr).toContain('is revoked');

  const invite = JSON.parse(await fleet.invite('--json'));
  await fleetCommand('invites', 'revoke', invite.id);
  expect(await fleetCommand('invites')).toMatch(/0 of 100 +revoked/);
  expect((await viewer.holdgate(['join', invite.code])).stderr).toContain('invite was revoked');
});
