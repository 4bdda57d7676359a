// A device is called protected only while its hooks fire and its policy blocks.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { skewedClock } from '../faults/chaos.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';

async function joined(policy) {
  const [fleet, device] = [await useFleet(), useMachine()];
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(policy);
  await device.must(['join', await fleet.invite()]);
  const seen = async () => (await fleet.get('/devices')).items[0];
  async function afterCall() {
    await device.shell('ls');
    await device.must(['sync']);
    return seen();
  }
  return { fleet, device, seen, afterCall, listed: () => fleet.admin.must(['fleet', 'devices']) };
}

test('install and uninstall report at once, with no relay, and say so when they cannot', async () => {
  const { fleet, device, seen, afterCall, listed } = await joined(canaryPolicy('mode: observe'));
  expect(await seen()).toMatchObject({ standing: 'unhooked' });
  await device.must(['install']);
  expect(await seen()).toMatchObject({ standing: 'waiting', problems: [] });
  expect(await listed()).toContain('waiting for its first call');

  expect(await afterCall()).toMatchObject({ standing: 'observed', problems: [] });
  expect(await listed()).toContain('observed');
  await fleet.publish(canaryPolicy());
  expect(await afterCall()).toMatchObject({ standing: 'protected' });

  await device.must(['uninstall']);
  expect(await seen()).toMatchObject({ standing: 'unhooked', problems: ['unwired'] });
  await fleet.stopServer();
  expect(await device.holdgate(['install'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('The fleet was not told'),
  });
  await fleet.startServer();
});

test('a session that runs no hook makes the device unhooked, until a hook fires again', async () => {
  const { device, seen, afterCall } = await joined(canaryPolicy());
  const beginSession = (id) => device.write(join(device.home, `.claude/projects/-project/${id}.jsonl`), '{}\n');
  const synced = () => device.must(['sync']).then(seen);
  const missed = { standing: 'unhooked', problems: ['not_firing'] };
  beginSession('before-install');
  await device.must(['install']);
  expect(await synced()).toMatchObject({ standing: 'waiting' });
  beginSession('first');
  expect(await synced()).toMatchObject(missed);
  expect((await device.holdgate(['doctor'])).stdout).toContain('began with no hook call');
  expect(await afterCall()).toMatchObject({ standing: 'protected' });

  // Its last hook now fired an hour before that session.
  const clock = skewedClock(device.root);
  clock.set(-3_600_000);
  // Past the launcher, which keeps the skewed clock's settings from Node.
  const argv = [process.execPath, join(DIST, 'holdgate.js'), 'hook'];
  await device.shell('ls', { argv, env: clock.env });
  expect(await synced()).toMatchObject(missed);
});
