// A grant lasts as long as it was given for, whatever the device's clock says.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../schema/time.ts';
import { skewedClock } from '../faults/chaos.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';

async function granted(skew, length) {
  const [fleet, device] = [await useFleet(), useMachine()];
  const clock = skewedClock(device.root);
  Object.assign(device.env, clock.env, { HOLDGATE_NO_RELAY: '1' });
  await fleet.publish(
    canaryPolicy().replace('    instead:', '    exceptions: { max: 4h, by: approver }\n    instead:'),
  );
  await fleet.enrol(device);
  clock.set(skew);
  const { id } = JSON.parse(await device.must(['exception', 'request', 'no-touch', '--reason', 'Needed', '--json']));
  await fleet.admin.must(['exception', 'grant', id, '--for', length]);
  await device.must(['sync']);
  // Past the launcher, which keeps the skewed clock's settings from Node.
  const argv = [process.execPath, join(DIST, 'holdgate.js'), 'hook'];
  async function verdictAt(offset) {
    clock.set(skew + offset);
    return (await device.shell('touch a', { argv })).verdict;
  }
  return { device, verdictAt };
}

test.for([2, -2])('with a clock that is %d hours off, a grant of an hour lasts an hour, and once', async (hours) => {
  const { device, verdictAt } = await granted(hours * HOUR_MS, '1h');
  expect(await verdictAt(0)).toBe('none');
  expect(await device.must(['exception', 'status'])).toContain('granted');
  expect(await verdictAt(-5 * HOUR_MS)).toBe('none');
  expect(await verdictAt(0.9 * HOUR_MS)).toBe('none');
  expect(await verdictAt(HOUR_MS)).toBe('deny');
  expect(await verdictAt(0)).toBe('deny');
  expect((await device.status()).lifted).toEqual([]);
});
