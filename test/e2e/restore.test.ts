// A server that was restored from a backup has forgotten which serials it gave out.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { skewedClock } from '../faults/chaos.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

/** The backup is of release 1, which observes like those after it. */
async function restoredAfter(releases, { synced = true } = {}) {
  const [fleet, device, ci] = [await useFleet(), useMachine(), useMachine()];
  async function copy(from, to) {
    await fleet.stopServer();
    rmSync(join(fleet.admin.root, to), { recursive: true, force: true });
    cpSync(join(fleet.admin.root, from), join(fleet.admin.root, to), { recursive: true });
    await fleet.startServer();
  }
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(canaryPolicy('mode: observe'));
  await fleet.enrol(device);
  await copy('server', 'backup');
  for (let serial = 2; serial <= releases; serial++) await fleet.publish(canaryPolicy('mode: observe'));
  if (synced) await device.must(['sync']);
  await copy('server', 'abandoned');
  await copy('backup', 'server');

  const key = (await fleet.admin.must(['fleet', 'export-key'])).trim();
  Object.assign(ci.env, { HOLDGATE_URL: fleet.url, HOLDGATE_ADMIN_TOKEN: fleet.adminToken, HOLDGATE_SIGNING_KEY: key });
  const policy = ci.write('holdgate.yaml', canaryPolicy());
  const seen = async () => (await fleet.get('/devices')).items[0];
  return { fleet, device, ci, policy, copy, seen };
}

test('a serial that is given out again reaches the device, which then refuses the earlier one', async () => {
  const { device, ci, policy, copy, seen } = await restoredAfter(2);
  expect(await ci.must(['policy', 'publish', policy])).toContain('Published release 2');
  // `install` reports the device's health, and does not pull.
  await device.must(['install']);
  expect(await seen()).toMatchObject({ standing: 'stale', problems: ['behind'] });

  expect(await device.must(['sync'])).toContain('Release 2 is now in force');
  expect((await device.shell('touch a')).verdict).toBe('deny');
  await device.must(['sync']);
  expect(await seen()).toMatchObject({ standing: 'protected', problems: [] });

  await copy('abandoned', 'server');
  expect((await device.holdgate(['sync'])).stderr).toMatch(/signed before the release 2.*fleet recover/);
  expect((await device.shell('touch a')).verdict).toBe('deny');
  expect(await seen()).toMatchObject({ standing: 'stale', problems: ['refusing', 'ahead'] });
});

test('a release from before the restore is refused, whatever its serial', async () => {
  const { device, ci, policy, copy } = await restoredAfter(3, { synced: false });
  await ci.must(['policy', 'publish', policy]);
  await device.must(['sync']);
  await copy('abandoned', 'server');
  expect((await device.holdgate(['sync'])).stderr).toContain('release 3 was signed before the release 2');
  expect((await device.shell('touch a')).verdict).toBe('deny');
});

test("an admin's wrong clock shuts out no release", async () => {
  const { fleet, device, ci, policy } = await restoredAfter(1);
  const clock = skewedClock(ci.root);
  for (const hours of [-2, 2]) {
    clock.set(hours * 3_600_000);
    await ci.must(['policy', 'publish', policy], { env: clock.env });
    expect(await device.must(['sync'])).toContain('is now in force');
  }
  await fleet.admin.must(['fleet', 'recover', policy]);
  expect(await device.must(['sync'])).toContain('Release 1003 is now in force');
});

test('where publishing cannot heal it, the admin, CI and the device all say what to run', async () => {
  const { fleet, device, ci, policy } = await restoredAfter(3);
  const told = { status: 1, stderr: expect.stringContaining('holdgate fleet recover FILE') };
  for (const command of [
    ['policy', 'publish', policy],
    ['fleet', 'rollout', 'revert'],
    ['fleet', 'rotate-key'],
  ]) {
    expect(await fleet.admin.holdgate(command), command.join(' ')).toMatchObject(told);
  }
  expect(await device.holdgate(['sync'])).toMatchObject(told);
  expect((await ci.holdgate(['policy', 'publish', policy])).stderr).toEqual(told.stderr);

  await fleet.admin.must(['fleet', 'recover', policy, '--skip', '1']);
  expect(await device.must(['sync'])).toContain('Release 4 is now in force');
  expect(await fleet.publish(canaryPolicy())).toContain('Published release 5');
});
